import { basename } from 'node:path';
import type { Candidate, Checkout } from '../../../ports/change.ts';
import type { Sandbox } from '../../../ports/sandbox.ts';
import type { Staging } from '../../../ports/staging.ts';
import { messageOf } from '../../text.ts';
import { word } from '../recipe/shell.ts';
import { succeeded } from './command.ts';

const GIT_MS = 10 * 60_000;
const LISTING_BYTES = 256 * 1024;
const BUNDLE_BYTES = 100 * 1024 * 1024;
// What set-up and tests leave behind, so that `git add -A` does not commit it.
const LITTER = ['node_modules/', '__pycache__/', '.pytest_cache/', '*.egg-info/', '/target/'];
const SETTINGS = {
  'user.name': 'Beavers',
  'user.email': 'beavers@localhost',
  'checkout.workers': '0',
  'gc.auto': '0',
  // An image's files have other inodes in each sandbox, and git would read them all again.
  'core.checkStat': 'minimal',
  'core.trustCtime': 'false',
};

/** Git runs inside the sandbox, because a checkout's settings and hooks belong to whatever ran there. */
export async function gitInside(sandbox: Sandbox, { target }: Checkout, lines: string[], cwd = target.folder) {
  const script = [
    'set -e',
    'git() { command git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"; }',
    ...lines,
  ];
  const result = await sandbox.run(script.join('\n'), { cwd, timeoutMs: GIT_MS, keepBytes: LISTING_BYTES });
  if (succeeded(result)) return result.output.trim();
  throw new Error(`Git failed in the checkout of ${target.repository.name}: ${result.output.slice(-2000)}`);
}

/** Gives the checkout a commit's objects, and then runs `afterwards` in it. With no `have`, the checkout is new. */
function send(
  sandbox: Sandbox,
  staging: Staging,
  checkout: Checkout,
  wanted: { commit: string; have?: string },
  afterwards: string[],
) {
  const folder = word(checkout.target.folder);
  const create = [
    `git init --quiet --template= --initial-branch=base ${folder}`,
    ...Object.entries(SETTINGS).map(([name, value]) => `git -C ${folder} config ${name} ${value}`),
    `mkdir -p ${folder}/.git/info && printf '%s\\n' ${LITTER.map(word).join(' ')} >${folder}/.git/info/exclude`,
  ];
  return staging.pack(checkout.stage, wanted, async ({ files, boundary }) => {
    // Under names of their own, since two repositories can send the same pack.
    const sent = files.map((file) => ({ file, name: `${checkout.target.folder}.${basename(file)}` }));
    await Promise.all(sent.map(({ file, name }) => sandbox.putIn(file, name)));
    const lines = [
      ...(wanted.have ? [] : create),
      ...sent.map(({ file, name }) => `mv -f ${word(name)} ${folder}/.git/objects/pack/${basename(file)}`),
      `cd ${folder}`,
      `printf '%s\\n' ${boundary.join(' ')} >>.git/shallow`,
      ...afterwards,
    ];
    await gitInside(sandbox, checkout, lines, '.');
  });
}

export const checkOut = (
  sandbox: Sandbox,
  staging: Staging,
  checkout: Checkout,
  { afterwards = '', ...wanted }: { commit: string; have?: string; afterwards?: string },
): Promise<void> => send(sandbox, staging, checkout, wanted, [`git reset --quiet --hard ${wanted.commit}`, afterwards]);

/** Leaves a merge of the base waiting to be committed. The checkout's history is too short for git to find where they parted. */
export async function beginMerge(sandbox: Sandbox, staging: Staging, checkout: Checkout): Promise<void> {
  const { start, baseCommit, mergeFrom, target } = checkout;
  if (!mergeFrom) return;
  await send(sandbox, staging, checkout, { commit: mergeFrom, have: start }, []);
  await send(sandbox, staging, checkout, { commit: baseCommit, have: start }, [
    'git reset --quiet --hard',
    `git merge-recursive ${mergeFrom} -- HEAD ${baseCommit} || [ $? = 1 ]`,
    `echo ${baseCommit} >.git/MERGE_HEAD`,
    `echo ${word(`Merge branch '${target.base}'`)} >.git/MERGE_MSG`,
  ]);
}

export const STATUS = 'git status --porcelain';

/** Brings the coder's commits to the host. `litter` is the status before the coder began. */
export async function takeOut(
  sandbox: Sandbox,
  staging: Staging,
  checkout: Checkout,
  litter: string,
): Promise<Candidate> {
  const { target, baseCommit, start, mergeFrom, stage } = checkout;
  const notKnown = mergeFrom ? `^${start} ^${baseCommit}` : `^${start}`;
  const bundle = `${target.folder}.bundle`;
  const listing = await gitInside(sandbox, checkout, [
    STATUS,
    `detached=$(git rev-list -1 HEAD ${notKnown} --not --branches)`,
    `if [ -n "$detached$(git rev-list -1 --branches --tags ${notKnown})" ]; then`,
    `  git bundle create --quiet ../${word(bundle)} --branches --tags \${detached:+HEAD} ${notKnown}`,
    '  echo bundled',
    'else echo nothing; fi',
  ]);
  const lines = listing.split('\n');
  const bundled = lines.pop() === 'bundled';
  const earlier = new Set(litter.split('\n').map((entry) => entry.trim()));
  const leftUncommitted = lines.some((entry) => !earlier.has(entry.trim()));
  if (!bundled) return { ...checkout, refs: {}, leftUncommitted };

  const refs = await staging
    .takeIn(stage, (file) => sandbox.takeOut(bundle, file, BUNDLE_BYTES))
    .catch((error) => {
      throw new Error(`The coder's commits to ${target.repository.name} could not be taken in: ${messageOf(error)}`);
    });
  return { ...checkout, refs, leftUncommitted };
}

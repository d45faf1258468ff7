import { posix } from 'node:path';
import type { Checkout, Failure, Receipt, WorkOrder } from '../../ports/change.ts';
import type { Staging } from '../../ports/staging.ts';
import { prompt } from '../agent/prompts.ts';
import { sanitise } from '../secrets/sanitise.ts';

const GUIDE = /(^|\/)(AGENTS|CLAUDE)\.md$/i;
// A link, or Claude Code's way of including a file.
const POINTS_TO_GUIDE = /^@?[\w./-]*(AGENTS|CLAUDE)\.md$/i;
const GUIDE_CHARACTERS = 32_000;
const GUIDES_READ = 40;
const CHECKS_NAMED = 20;
const FAILURES_SHOWN = 3;

/** The base branch's instructions for coders: the root's and those near the task first, and the rest by name. */
async function guidesOf(staging: Staging, { stage, baseCommit, target }: Checkout) {
  const rank = (path: string) =>
    (path.includes('/') && !target.item.task.includes(posix.dirname(path)) ? 100 : 0) + path.split('/').length;
  const paths = [...(await staging.files(stage, baseCommit)).keys()].filter((path) => GUIDE.test(path));
  paths.sort((a, b) => rank(a) - rank(b));
  const texts = await Promise.all(paths.slice(0, GUIDES_READ).map((path) => staging.readText(stage, baseCommit, path)));

  const guides: { path: string; text: string }[] = [];
  const unread = paths.slice(GUIDES_READ);
  let room = GUIDE_CHARACTERS;
  for (const [index, raw = ''] of texts.entries()) {
    const [path = '', text] = [paths[index], raw.trim()];
    const isCopy = guides.some((guide) => guide.text === text && posix.dirname(guide.path) === posix.dirname(path));
    if (!text || isCopy || POINTS_TO_GUIDE.test(text)) continue;
    if (text.length > room) {
      unread.push(path);
    } else {
      guides.push({ path, text });
      room -= text.length;
    }
  }
  return {
    // Only what fits is sanitised, since a guide can be of any size.
    guides: guides.map(({ path, text }) => ({ path, text: sanitise(text) })),
    unreadGuides: unread.slice(0, 200).join(', '),
  };
}

const shown = ({ command, ending, output }: Failure) => `$ ${command}\n${output}\n[${ending}]`;

export async function briefFor(
  staging: Staging,
  order: WorkOrder,
  { checkouts, home, unready }: { checkouts: Checkout[]; home: string; unready: Map<string, Failure> },
): Promise<string> {
  const targets = checkouts.map(async (checkout) => {
    const { target, recipe } = checkout;
    const failure = unready.get(target.folder);
    return {
      repo: target.repository.name,
      path: target.folder === home ? '.' : `../${target.folder}`,
      task: target.item.task,
      merging: checkout.mergeFrom && target.base,
      log: target.log,
      touches: target.item.touches?.join(', '),
      checks: recipe.checks
        .slice(0, CHECKS_NAMED)
        .map(({ command, folder }) => ({ command, folder: folder !== '.' && folder })),
      moreChecks: Math.max(recipe.checks.length - CHECKS_NAMED, 0),
      services: recipe.services.map(({ name }) => name).join(', '),
      // The task may be to repair exactly this, so the coder still gets its turn.
      setupFailure: failure && shown(failure),
      ...(await guidesOf(staging, checkout)),
    };
  });
  return prompt('brief', { ...order, targets: await Promise.all(targets) });
}

/** What the coder is told of the clean run, if it failed in a way that the coder could repair. */
export function repairRequest({ results }: Receipt): string | undefined {
  const failures = results.flatMap(({ target, commit }) =>
    (commit?.checks ?? []).flatMap((check) =>
      check.status === 'passed' || (check.status === 'could not run' && check.onBase === 'fails')
        ? []
        : [{ repo: target.repository.name, failure: shown(check.failure), baseFails: check.onBase === 'fails' }],
    ),
  );
  const distinct = [...new Map(failures.map((each) => [each.failure, each])).values()];
  distinct.sort((a, b) => Number(a.baseFails) - Number(b.baseFails));
  return distinct.length > 0 ? prompt('repair', { failures: distinct.slice(0, FAILURES_SHOWN) }) : undefined;
}

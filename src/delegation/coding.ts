import type { Candidate, Commands, Proposal, Target } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { Coder } from '../../ports/coder.ts';
import type { CoderWork } from '../../ports/run.ts';
import type { Sandbox } from '../../ports/sandbox.ts';
import type { Staging } from '../../ports/staging.ts';
import { prompt } from '../agent/prompts.ts';
import { NO_USAGE } from '../agent/usage.ts';
import { messageOf } from '../text.ts';
import { baseCommitOf } from './base.ts';
import { commandsFor } from './commands.ts';
import { inSandbox, succeeded, TAIL_BYTES, type Watch, type WorkspaceParts } from './workspace.ts';

export interface CodingParts extends WorkspaceParts {
  code: CodeReader;
  coder: Coder;
  clock: Clock;
  ceilingMs: number;
  configuredCommands(repo: string): Commands | undefined;
}

export type Coded = { work: CoderWork } & ({ candidates: Candidate[] } | { failure: string });

type Prepared = Omit<Candidate, 'refs' | 'leftUncommitted'>;

const BUNDLE_BYTES = 100 * 1024 * 1024;
// Held back from the coder, so that its commits can be taken out before the sandbox dies.
const HAND_OVER_MS = 60_000;
const STATUS = 'status --porcelain';

/** Runs the coder once, and brings its commits to the host. Nothing that it returns is trusted yet. */
export async function runCoder(
  parts: CodingParts,
  runId: string,
  proposal: Proposal,
  { emit, signal }: Watch,
): Promise<Coded> {
  const { coder, clock, ceilingMs, staging } = parts;
  let work: CoderWork = { report: '', usage: NO_USAGE };
  try {
    emit({ type: 'step', text: 'Starting a sandbox' });
    const prepared = await Promise.all(proposal.targets.map((target) => prepare(parts, runId, target)));
    const checkouts = prepared.map((candidate) => ({ candidate, commit: candidate.baseCommit }));
    const deadline = clock.now() + ceilingMs - Math.min(ceilingMs / 4, HAND_OVER_MS);

    return await inSandbox(
      parts,
      { checkouts, branch: proposal.branch, lifetimeMs: ceilingMs, signal },
      async (sandbox) => {
        const folder = proposal.targets.find(({ item }) => item.role === 'primary')?.folder ?? '';
        const targets: Awaited<ReturnType<typeof setUp>>[] = [];
        for (const each of prepared) {
          if (each.commands.setup) emit({ type: 'step', text: `Setting up ${each.target.repository.name}` });
          targets.push(await setUp(sandbox, each, deadline - clock.now()));
        }

        emit({ type: 'step', text: 'The coder is working' });
        const brief = prompt('brief', { ...proposal.order, targets });
        const { unfinished, ...done } = await coder.run({ sandbox, folder, brief, deadline, emit, signal });
        work = done;
        if (unfinished) return { work, failure: `The coder did not finish. ${unfinished}` };
        const candidates = await Promise.all(
          prepared.map((each, index) => takeOut(sandbox, staging, each, targets[index]?.litter)),
        );
        return { work, candidates };
      },
    );
  } catch (error) {
    return { work, failure: messageOf(error) };
  }
}

async function prepare(
  { code, staging, configuredCommands }: CodingParts,
  runId: string,
  target: Target,
): Promise<Prepared> {
  const { repository, base, folder } = target;
  const snapshot = await code.open(repository);
  const baseCommit = await baseCommitOf(snapshot, base);
  if (!baseCommit) throw new Error(`${repository.name} no longer has a branch ${base}.`);
  const stage = `${runId}/${folder}`;
  await staging.create(stage, repository);
  return {
    target,
    stage,
    baseCommit,
    commands: await commandsFor(snapshot, baseCommit, configuredCommands(repository.name)),
  };
}

/** Git runs inside the sandbox, because the checkout's settings and hooks belong to whatever ran there. */
async function gitInside(sandbox: Sandbox, { folder, repository }: Target, command: string): Promise<string> {
  const result = await sandbox.run(`git ${command}`, { cwd: folder, timeoutMs: HAND_OVER_MS, keepBytes: TAIL_BYTES });
  if (!succeeded(result)) throw new Error(`The checkout of ${repository.name} is unreadable: ${result.output}`);
  return result.output.trim();
}

/** Returns what the coder's brief says of this repository, and the files that the set-up itself left lying about. */
async function setUp(sandbox: Sandbox, { target, commands }: Prepared, timeoutMs: number) {
  const setup = commands.setup
    ? await sandbox.run(commands.setup, { cwd: target.folder, timeoutMs, keepBytes: TAIL_BYTES })
    : undefined;
  return {
    repo: target.repository.name,
    path: target.item.role === 'primary' ? '.' : `../${target.folder}`,
    task: target.item.task,
    touches: target.item.touches?.join(', '),
    test: commands.test,
    // The task may be to repair exactly this, so the coder still gets its turn.
    setupFailure: setup && !succeeded(setup) ? `$ ${commands.setup}\n${setup.output}` : undefined,
    litter: setup ? await gitInside(sandbox, target, STATUS) : '',
  };
}

async function takeOut(sandbox: Sandbox, staging: Staging, prepared: Prepared, litter = ''): Promise<Candidate> {
  const { target, baseCommit, stage } = prepared;
  const git = (command: string) => gitInside(sandbox, target, command);
  const [status, onRefs, detached] = await Promise.all([
    git(STATUS),
    git(`rev-list -1 --branches --tags ^${baseCommit}`),
    git(`rev-list -1 HEAD --not --branches ${baseCommit}`),
  ]);
  const leftUncommitted = status.split('\n').some((entry) => !litter.includes(entry.trim()));
  if (!onRefs && !detached) return { ...prepared, refs: {}, leftUncommitted };

  const bundle = `${target.folder}.bundle`;
  await git(`bundle create --quiet ../${bundle} --branches --tags ${detached ? 'HEAD' : ''} ^${baseCommit}`);
  const refs = await staging
    .takeIn(stage, (file) => sandbox.takeOut(bundle, file, BUNDLE_BYTES))
    .catch((error) => {
      throw new Error(`The coder's commits to ${target.repository.name} could not be taken in: ${messageOf(error)}`);
    });
  return { ...prepared, refs, leftUncommitted };
}

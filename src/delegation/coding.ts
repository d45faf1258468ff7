import type { Candidate, Commands, Proposal, Target } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { Coder } from '../../ports/coder.ts';
import type { CoderWork, Emit } from '../../ports/run.ts';
import type { Sandbox } from '../../ports/sandbox.ts';
import type { Staging } from '../../ports/staging.ts';
import { prompt } from '../agent/prompts.ts';
import { NO_USAGE } from '../agent/usage.ts';
import { messageOf } from '../text.ts';
import { baseCommitOf } from './base.ts';
import { commandsFor } from './commands.ts';
import { inSandbox, succeeded, TAIL_BYTES, type WorkspaceParts } from './workspace.ts';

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
const handOverMs = (ceilingMs: number) => Math.min(ceilingMs / 4, 60_000);

/** Runs the coder once, and brings its commits to the host. Nothing that it returns is trusted yet. */
export async function runCoder(parts: CodingParts, runId: string, proposal: Proposal, emit: Emit): Promise<Coded> {
  const { coder, clock, ceilingMs, staging } = parts;
  let work: CoderWork = { report: '', usage: NO_USAGE };
  try {
    emit({ type: 'step', text: 'Starting a sandbox' });
    const prepared = await Promise.all(proposal.targets.map((target) => prepare(parts, runId, target)));
    const checkouts = prepared.map((candidate) => ({ candidate, commit: candidate.baseCommit }));
    const deadline = clock.now() + ceilingMs - handOverMs(ceilingMs);

    return await inSandbox(parts, { checkouts, branch: proposal.branch, lifetimeMs: ceilingMs }, async (sandbox) => {
      const folder = proposal.targets.find(({ item }) => item.role === 'primary')?.folder ?? '';
      const targets = [];
      for (const { target, commands } of prepared) {
        const options = { cwd: target.folder, timeoutMs: deadline - clock.now(), keepBytes: TAIL_BYTES };
        const setup = commands.setup ? await sandbox.run(commands.setup, options) : undefined;
        targets.push({
          repo: target.repository.name,
          path: target.folder === folder ? '.' : `../${target.folder}`,
          task: target.item.task,
          touches: target.item.touches?.join(', '),
          test: commands.test,
          // The task may be to repair exactly this, so the coder still gets its turn.
          setupFailure: setup && !succeeded(setup) ? `$ ${commands.setup}\n${setup.output}` : undefined,
        });
      }

      emit({ type: 'step', text: 'The coder is working' });
      const brief = prompt('brief', { ...proposal.order, targets });
      const { unfinished, ...done } = await coder.run({ sandbox, folder, brief, deadline, emit });
      work = done;
      if (unfinished) return { work, failure: `The coder did not finish. ${unfinished}` };
      const candidates = await Promise.all(
        prepared.map((each) => takeOut(sandbox, staging, each, handOverMs(ceilingMs))),
      );
      return { work, candidates };
    });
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

/** Git runs inside the sandbox, because the checkout's settings and hooks now belong to the coder. */
async function takeOut(sandbox: Sandbox, staging: Staging, prepared: Prepared, timeoutMs: number): Promise<Candidate> {
  const { folder, repository } = prepared.target;
  const run = async (command: string) => {
    const result = await sandbox.run(command, { cwd: folder, timeoutMs, keepBytes: TAIL_BYTES });
    if (!succeeded(result)) throw new Error(`The coder left ${repository.name} unreadable: ${result.output}`);
    return result.output.trim();
  };
  const newCommits = `--branches --tags ^${prepared.baseCommit}`;
  const bundle = `${folder}.bundle`;
  const [changes, newest] = await Promise.all([run('git status --porcelain'), run(`git rev-list -1 ${newCommits}`)]);
  const leftUncommitted = changes !== '';
  if (!newest) return { ...prepared, refs: {}, leftUncommitted };

  await run(`git bundle create --quiet ../${bundle} ${newCommits}`);
  const refs = await staging
    .takeIn(prepared.stage, (file) => sandbox.takeOut(bundle, file, BUNDLE_BYTES))
    .catch((error) => {
      throw new Error(`The coder's commits to ${repository.name} could not be taken in: ${messageOf(error)}`);
    });
  return { ...prepared, refs, leftUncommitted };
}

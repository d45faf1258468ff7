import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import type { Candidate } from '../../ports/change.ts';
import type { Emit } from '../../ports/run.ts';
import type { CommandResult, Sandbox, Sandboxes } from '../../ports/sandbox.ts';
import type { Staging } from '../../ports/staging.ts';

export interface WorkspaceParts {
  sandboxes: Sandboxes;
  staging: Staging;
}

export interface Watch {
  emit: Emit;
  /** Aborts when a person stops the run. */
  signal: AbortSignal;
}

export interface Checkout {
  candidate: Pick<Candidate, 'target' | 'stage'>;
  commit: string;
}

/** How much of a failure's output is shown. */
export const TAIL_BYTES = 4096;

/** Lends a fresh sandbox holding the checkouts side by side, and kills it whatever happens. */
export async function inSandbox<T>(
  { sandboxes, staging }: WorkspaceParts,
  {
    checkouts,
    branch,
    lifetimeMs,
    signal,
  }: { checkouts: Checkout[]; branch: string; lifetimeMs: number; signal: AbortSignal },
  work: (sandbox: Sandbox) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const sandbox = await sandboxes.start({
    lifetimeMs,
    async fill(workspace) {
      for (const { candidate, commit } of checkouts) {
        await staging.checkOut(candidate.stage, { commit, branch, folder: join(workspace, candidate.target.folder) });
      }
    },
  });
  const stopping = addAbortListener(signal, () => void sandbox.kill());
  try {
    signal.throwIfAborted();
    return await work(sandbox);
  } finally {
    stopping[Symbol.dispose]();
    await sandbox.kill();
  }
}

export const succeeded = ({ exitCode, timedOut }: CommandResult): boolean => exitCode === 0 && !timedOut;

export const endingOf = ({ exitCode, timedOut }: CommandResult): string =>
  timedOut ? 'timed out' : `exit code ${exitCode}`;

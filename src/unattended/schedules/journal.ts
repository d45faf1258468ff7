import { hash } from 'node:crypto';
import type { Run } from '../../../ports/run.ts';
import type { DutyParts } from '../duty.ts';

type JournalParts = Pick<DutyParts, 'runs' | 'ledger'>;

/** What a run's state does not keep: when it last worked, and how that went. */
interface Attempt {
  run: string;
  at: number;
  problem?: string;
}

export interface Firing {
  run: Run;
  is: 'open' | 'good' | 'failed';
  /** When it last did anything. */
  at: number;
  problem?: string;
}

export const FAILURES_IN_A_ROW = 3;
// The newest may still be open.
const DEPTH = FAILURES_IN_A_ROW + 1;

/** Starts every run key and ledger key of one schedule. No path's can be the start of another's. */
export const keyOf = (path: string): string => `schedule:${hash('sha256', path).slice(0, 32)}:`;

const attemptsOf = async ({ ledger }: JournalParts, path: string) =>
  (await ledger.get<Attempt[]>(`${keyOf(path)}attempts`)) ?? [];

/** A schedule's firings share a lane, so there is one writer at a time. */
export async function noteAttempt(parts: JournalParts, path: string, attempt: Attempt): Promise<void> {
  const others = (await attemptsOf(parts, path)).filter(({ run }) => run !== attempt.run);
  await parts.ledger.set(`${keyOf(path)}attempts`, [attempt, ...others].slice(0, DEPTH));
}

function firingOf(run: Run, attempt: Attempt | undefined): Firing {
  const { state, createdAt } = run;
  if (state.is === 'dead') return { run, is: 'failed', at: state.at, problem: state.problem };
  const known = { run, at: attempt?.at ?? createdAt, problem: attempt?.problem };
  if (state.is !== 'done') return { ...known, is: 'open' };
  return { ...known, is: state.discarded ? 'failed' : 'good' };
}

/** The last few, newest first. */
export async function firingsOf(parts: JournalParts, path: string): Promise<Firing[]> {
  const runs = await parts.runs.latest(keyOf(path), DEPTH);
  const attempts = runs.length > 0 ? await attemptsOf(parts, path) : [];
  return runs.map((run) =>
    firingOf(
      run,
      attempts.find((attempt) => attempt.run === run.id),
    ),
  );
}

import type { CoderWork, Emit } from './run.ts';
import type { Sandbox } from './sandbox.ts';

export interface Assignment {
  sandbox: Sandbox;
  /** The primary repository's checkout. */
  folder: string;
  brief: string;
  deadline: number;
  emit: Emit;
  signal: AbortSignal;
}

/** Does the work as commits in the sandbox. It is given no way to reach a person, and nothing that it says is trusted. */
export interface Coder {
  /** `unfinished` says why the coder stopped before it was done. */
  run(assignment: Assignment): Promise<CoderWork & { unfinished?: string }>;
}

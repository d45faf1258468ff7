import type { CoderWork } from './run.ts';
import type { Emit } from './run-event.ts';

/** A coder's one way to act. It runs in the sandbox, and its answer is bounded and fit to show a model. */
export interface Shell {
  description: string;
  run(command: string): Promise<string>;
}

export interface Assignment {
  instructions: string;
  shell: Shell;
  /** In epoch milliseconds. */
  deadline: number;
  emit: Emit;
  signal: AbortSignal;
}

/** `usage` is for this message alone. `unfinished` says why the coder stopped before it was done. */
export type CoderReply = CoderWork & { unfinished?: string };

/** One conversation: the brief, and then any failures to repair. */
export interface CoderRun {
  /** Resolves when the coder stops. It reports failure, and never throws it. */
  tell(message: string): Promise<CoderReply>;
  /** Leaves no process and no file. Safe to call twice. */
  end(): Promise<void>;
}

/** Does the work as commits in the sandbox. It is given no way to reach a person, and nothing that it says is trusted. */
export interface Coder {
  /** Gets ready to start at once. Rejects, with the cause and the fix, when this coder cannot run here. */
  prepare(): Promise<void>;
  begin(assignment: Assignment): CoderRun;
}

import type { TokenCount } from '../../ports/model.ts';
import type { BashTool } from './bash-tool.ts';
import type { Pin } from './install.ts';
import type { ModelTurn } from './turn.ts';

export interface Listener {
  turn(turn: ModelTurn, tokens: TokenCount): void;
  /** Tokens that the CLI used outside any turn, as when it summarises a long conversation. */
  spent(tokens: TokenCount): void;
  answered(): void;
  /** The CLI gave up on an answer that broke off, and can be told to go on. */
  brokeOff(problem: string): void;
  /** Ends the run. */
  failed(problem: string): void;
}

export interface Launch {
  program: string;
  folder: string;
  instructions: string;
  bash: BashTool;
  listener: Listener;
}

export interface Session {
  send(message: string): void;
  /** Resolves when the process is gone. */
  close(): Promise<void>;
}

/** What differs from one coding CLI to the next. */
export interface Cli {
  pin: Pin;
  /** Throws, with the cause and the fix, when the settings do not suit this CLI. */
  check(): void;
  /** Whether a run must wait until every other such run has ended. */
  runsAlone: boolean;
  /** Saves what must outlast a run's folder. Called after each message, and before any folder is removed. */
  salvage?(folder: string): void;
  start(launch: Launch): Promise<Session>;
}

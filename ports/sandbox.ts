export interface CommandResult {
  exitCode: number;
  /** Standard output and error, interleaved. Only the end is kept. */
  output: string;
  /** Bytes dropped from the start of the output. */
  droppedBytes: number;
  timedOut: boolean;
}

export interface CommandOptions {
  /** Relative to the workspace. */
  cwd: string;
  timeoutMs: number;
  keepBytes: number;
}

/** A place to run untrusted commands, with no credential and no view of the host. Every method rejects once it is dead. */
export interface Sandbox {
  /** Runs a bash command with no standard input. Files last between commands; processes do not. */
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** Copies a regular file, named relative to the workspace, out to the host. Rejects links and larger files. */
  takeOut(path: string, hostFile: string, maxBytes: number): Promise<void>;
  /** Ends every process and deletes every file. Safe to call twice. */
  kill(): Promise<void>;
}

export interface SandboxRequest {
  /** Fills an empty host folder, before any command can touch it. The folder becomes the workspace. */
  fill(folder: string): Promise<void>;
  /** The sandbox dies after this long, even if Beavers has stopped or hung. */
  lifetimeMs: number;
}

export interface Sandboxes {
  /** Proves that a sandbox can start here. Rejects with the cause and the fix. */
  check(): Promise<void>;
  start(request: SandboxRequest): Promise<Sandbox>;
}

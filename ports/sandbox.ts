export interface CommandResult {
  exitCode: number;
  /** Standard output and error, interleaved. Only the end is kept. */
  output: string;
  /** Bytes dropped from the start of the output. */
  droppedBytes: number;
  timedOut: boolean;
  /** Hosts that the command was kept from reaching, where the sandbox can tell. */
  blockedHosts: string[];
}

export interface CommandOptions {
  /** Relative to the workspace. */
  cwd: string;
  timeoutMs: number;
  keepBytes: number;
}

/** For a whole sandbox. A command that passes one is ended, and its output names the setting. */
export interface SandboxLimits {
  memoryMb: number;
  processes: number;
  /** What commands may add to the image that the sandbox started from. */
  diskMb: number;
}

/** A place to run untrusted commands, with no credential and no view of the host. Every method rejects once it is dead. */
export interface Sandbox {
  /** It started with the files of the image that was asked for. Otherwise its workspace is empty. */
  readonly warm: boolean;
  /** Runs a bash command with no standard input. Files last between commands; processes do not. */
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  /** Starts a bash command whose processes last until the sandbox dies. Later commands reach its ports and sockets. */
  serve(command: string, cwd: string): Promise<void>;
  /** Copies a host file to a name directly in the workspace. Whatever had that name is replaced, and never followed. */
  putIn(hostFile: string, name: string): Promise<void>;
  /** Copies a regular file, named relative to the workspace, out to the host. Rejects links and larger files. */
  takeOut(path: string, hostFile: string, maxBytes: number): Promise<void>;
  /**
   * Saves the workspace and the home as they are now, for later sandboxes to start from at the same paths. This one
   * lives on, and nothing that it does afterwards reaches the image. Nothing may be running or have been served.
   * If it rejects, the sandbox may be dead.
   */
  keepAs(image: string): Promise<void>;
  /** Ends every process and deletes every file. Safe to call twice. */
  kill(): Promise<void>;
}

export interface SandboxRequest {
  /** Hexadecimal, up to 64 characters. */
  image?: string;
  /** The sandbox dies after this long, even if Beavers has stopped or hung. */
  lifetimeMs: number;
}

export interface Sandboxes {
  /** Proves that a sandbox can start here. Rejects with the cause and the fix. */
  check(): Promise<void>;
  start(request: SandboxRequest): Promise<Sandbox>;
  /** Removes this installation's sandboxes whose lease has run out, and its images that are old or too many. */
  reap(): Promise<void>;
}

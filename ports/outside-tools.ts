/** A tool as its server describes it. None of it is trusted. */
export interface OutsideTool {
  name: string;
  description: string;
  schema: Record<string, unknown>;
}

/**
 * `refused` is the tool's own error. `failed` is a call that got no usable answer, on a connection that still works.
 * `lost` means that the connection is of no more use.
 */
export interface CallOutcome {
  is: 'answered' | 'refused' | 'failed' | 'slow' | 'lost';
  text: string;
}

export interface ToolConnection {
  tools: OutsideTool[];
  /** Rejects only when the signal aborts. */
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallOutcome>;
  close(): Promise<void>;
}

/** Rejects, with the cause, when the server cannot be reached in time. */
export type ConnectToServer = (signal: AbortSignal) => Promise<ToolConnection>;

export interface ProgramAddress {
  kind: 'program';
  command: string;
  args: string[];
  env: Record<string, string>;
}

export type ServerAddress = ProgramAddress | { kind: 'http'; url: string; headers: Record<string, string> };

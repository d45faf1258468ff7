export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, to imitate malformed JSON. */
  input: Record<string, unknown> | string;
}

export interface ScriptMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  calls?: ScriptedCall[];
  toolName?: string;
  /** Only Anthropic's protocol marks a failed tool. */
  isError?: boolean;
}

/** A model call, the same in every protocol. */
export interface ModelRequest {
  protocol: 'anthropic' | 'openai-chat' | 'openai-responses';
  model: string;
  system: string;
  tools: string[];
  toolChoice: 'auto' | 'none' | 'required' | { tool: string };
  messages: ScriptMessage[];
  /** As it came over the wire. */
  body: Record<string, unknown>;
  bytes: number;
  /** Aborts when the client hangs up. */
  signal: AbortSignal;
}

export interface ScriptedAnswer {
  text?: string;
  calls?: ScriptedCall[];
  finish?: 'length';
  /** Fails after HTTP 200 and some of the text. */
  breakStream?: boolean;
  /** Awaited before each piece of a streamed text, with the text that has gone out. */
  pace?(sent: string): unknown;
}

export interface ScriptedFailure {
  status: number;
  /** The provider's error type or code. The default is its usual one for the status. */
  errorType?: string;
  /** Seconds. */
  retryAfter?: number;
}

type ScriptedReply = ScriptedAnswer | ScriptedFailure;
export type Script = (request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>;

export interface ScriptedCall {
  name: string;
  /** A string is sent as it is, to imitate malformed JSON. */
  input: Record<string, unknown> | string;
  /** In Responses, a call to a custom tool, which takes plain text. */
  freeform?: boolean;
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
  /** Without a namespace or an MCP server's prefix, as in `messages` and in a script's calls. */
  tools: string[];
  /** As the client named them. A hosted tool has only its type for a name. */
  rawTools: string[];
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

/** A finished span. Ids are hexadecimal, and times are epoch milliseconds. */
export interface TraceSpan {
  traceId: string;
  id: string;
  parentId?: string;
  name: string;
  /** It is a call to another service. */
  client?: boolean;
  from: number;
  to: number;
  attributes: Record<string, string | number | boolean | undefined>;
  failure?: { type: string; message?: string };
}

export interface SpanSink {
  /** Returns at once. A span that cannot be delivered is dropped. */
  send(span: TraceSpan): void;
  /** Delivers what is left. Never rejects. */
  close(): Promise<void>;
}

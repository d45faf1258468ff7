/** Small facts of operation that must outlast a restart, such as a pause or a poll's cursor. Values are JSON. */
export interface Ledger {
  get<Value>(key: string): Promise<Value | undefined>;
  /** Undefined removes it. */
  set(key: string, value: unknown): Promise<void>;
}

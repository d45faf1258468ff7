/** For the operator. Lines are redacted on their way out. */
export interface Log {
  info(message: string): void;
  warn(message: string, error?: unknown): void;
}

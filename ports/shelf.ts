/** Files that one replica leaves for the others. */
export interface Shelf {
  put(key: string, bytes: Buffer): Promise<void>;
  get(key: string): Promise<Buffer | undefined>;
  keys(prefix: string): Promise<string[]>;
  removeOlderThan(prefix: string, time: number): Promise<void>;
}

/** What the processes that share a database do to stay out of each other's way. With SQLite there is only one. */
export interface Replicas {
  /**
   * Keeps other replicas out while `work` runs, and not this one, unless another is waiting: that one goes first, so
   * `work` must not wait for a second claim of its name. A claim dies with its process.
   */
  claim<T>(name: string, work: () => Promise<T>): Promise<T>;
  /** Whether this is the one that does what needs doing only once, such as polling. When it dies another takes over. */
  leads(): Promise<boolean>;
  /** Tells the others, in order. One that is not running never hears it. */
  tell(topic: string, news: string): void;
  hear(topic: string, listener: (news: string) => void): void;
}

/** Runs the work of one key one at a time, in the order that it came. */
export type Exclusively = <T>(key: string, work: () => Promise<T>) => Promise<T>;

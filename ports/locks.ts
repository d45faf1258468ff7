/** Mutual exclusion among the processes that share a home. A lock dies with its process. */
export interface Locks {
  hold<T>(name: string, work: () => Promise<T>): Promise<T>;
  /** Returns the function that releases the lock, or undefined when someone else holds it. */
  take(name: string): (() => void) | undefined;
}

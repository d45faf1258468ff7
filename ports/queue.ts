export interface Job {
  queue: string;
  /** Adding a key that is already there makes no second job, and makes the first one due. */
  key: string;
  /** Within a queue, the jobs of one lane run one at a time, in order. */
  lane: string;
  payload: string;
}

/** A job runs at least once. One that throws is retried with backoff, and in the end rests as dead. */
export interface Queue {
  add(job: Job): Promise<void>;
  work(queue: string, slots: number, handle: (payload: string, attempt: number) => Promise<void>): void;
  depth(): Promise<number>;
  /** Starts nothing new, and resolves when the running jobs have ended. */
  stop(): Promise<void>;
}

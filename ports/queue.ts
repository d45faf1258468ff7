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
  /** A handler that gives a time puts its job off until then, at the head of its lane and at the cost of no attempt. */
  work(queue: string, slots: number, handle: (payload: string, attempt: number) => Promise<number | undefined>): void;
  /** Makes every job that is waiting for its time due now. */
  hasten(queue: string): Promise<void>;
  depth(): Promise<number>;
  /** Starts nothing new, and resolves when the running jobs have ended. */
  stop(): Promise<void>;
}

import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Queue } from '../../ports/queue.ts';

/** A job that this process has taken. */
export interface Taken {
  id: string;
  payload: string;
  /** Those that have failed. */
  attempts: number;
  remove(): Promise<void>;
  /** With no time, it rests, and its lane goes on without it. */
  putOff(until: number | undefined, attempts: number): Promise<void>;
}

/** The due heads of lanes, oldest first. `running` are the ids that this process is at work on. */
export type Take = (queue: string, count: number, running: string[]) => Promise<Taken[]>;

interface Worker {
  slots: number;
  handle: Parameters<Queue['work']>[2];
  running: Map<string, Promise<void>>;
  /** A look that has not begun yet serves everyone who asks for one. */
  nextLook?: Promise<void>;
  lastLook: Promise<void>;
}

// About eight hours of retries, so that a reply outlasts an outage.
const MAX_ATTEMPTS = 100;
const backoffMs = (attempt: number) => Math.min(250 * 2 ** attempt, 300_000);
const POLL_MS = 500;

/** Slots, retries and backoff, whatever holds the jobs. */
export function queueWorkers(take: Take, clock: Clock, log: Log) {
  const workers = new Map<string, Worker>();
  let poll: NodeJS.Timeout | undefined;

  async function attempt(worker: Worker, job: Taken): Promise<void> {
    const attempts = job.attempts + 1;
    try {
      const until = await worker.handle(job.payload, attempts);
      await (until ? job.putOff(until, job.attempts) : job.remove());
    } catch (error) {
      const dead = attempts >= MAX_ATTEMPTS;
      log.warn(`Job ${job.payload} failed on attempt ${attempts}${dead ? ', and rests until a restart' : ''}`, error);
      await job.putOff(dead ? undefined : clock.now() + backoffMs(attempts), attempts);
    }
  }

  async function startDueJobs(queue: string, worker: Worker): Promise<void> {
    const { slots, running } = worker;
    if (!workers.has(queue) || running.size >= slots) return;
    for (const job of await take(queue, slots - running.size, [...running.keys()])) {
      const ended = attempt(worker, job).then(
        () => wake(queue),
        // The database itself failed. The next poll tries again, which keeps this from spinning.
        (error) => log.warn('The queue could not record a failure', error),
      );
      const tracked = ended.finally(() => running.get(job.id) === tracked && running.delete(job.id));
      running.set(job.id, tracked);
    }
  }

  function wake(queue: string): void {
    const worker = workers.get(queue);
    if (!worker || worker.nextLook) return;
    worker.nextLook = worker.lastLook
      .then(() => new Promise(setImmediate))
      .then(() => {
        worker.nextLook = undefined;
        return startDueJobs(queue, worker);
      })
      .catch((error) => log.warn('The queue is unreadable', error));
    worker.lastLook = worker.nextLook;
  }

  return {
    wake,

    work(queue: string, slots: number, handle: Worker['handle']): void {
      workers.set(queue, { slots, handle, running: new Map(), lastLook: Promise.resolve() });
      poll ??= setInterval(() => workers.keys().forEach(wake), POLL_MS);
      wake(queue);
    },

    async stop(): Promise<void> {
      clearInterval(poll);
      const stopping = [...workers.values()];
      workers.clear();
      await Promise.all(stopping.map(({ lastLook }) => lastLook));
      await Promise.all(stopping.flatMap(({ running }) => [...running.values()]));
    },
  };
}

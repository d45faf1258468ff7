import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Queue } from '../../ports/queue.ts';
import type { Database } from './schema.ts';

// About eight hours of retries, so that a reply outlasts an outage.
const MAX_ATTEMPTS = 100;
const backoffMs = (attempt: number) => Math.min(250 * 2 ** attempt, 300_000);
const POLL_MS = 500;

interface Worker {
  slots: number;
  handle(payload: string, attempt: number): Promise<number | undefined>;
  running: Map<number, Promise<void>>;
}

/** For one working process, which the caller ensures: claims live in its memory, so a crash frees them all at once. */
export function sqlQueue(db: Database, clock: Clock, log: Log): Queue {
  const workers = new Map<string, Worker>();
  let filling = Promise.resolve();
  let poll: NodeJS.Timeout | undefined;

  const dueLaneHeads = (queue: string, worker: Worker) =>
    db
      .selectFrom('jobs')
      .select(['id', 'payload', 'attempts'])
      .where('queue', '=', queue)
      .where('due_at', '<=', clock.now())
      .where('id', 'not in', [0, ...worker.running.keys()])
      .where(({ not, exists, selectFrom }) =>
        not(
          exists(
            selectFrom('jobs as earlier')
              .select('earlier.id')
              .whereRef('earlier.queue', '=', 'jobs.queue')
              .whereRef('earlier.lane', '=', 'jobs.lane')
              .whereRef('earlier.id', '<', 'jobs.id')
              .where('earlier.due_at', 'is not', null),
          ),
        ),
      )
      .orderBy('id')
      .limit(worker.slots - worker.running.size)
      .execute();

  async function attempt(worker: Worker, job: { id: number; payload: string; attempts: number }): Promise<void> {
    const attempts = job.attempts + 1;
    try {
      const due_at = await worker.handle(job.payload, attempts);
      if (due_at) await db.updateTable('jobs').set({ due_at }).where('id', '=', job.id).execute();
      else await db.deleteFrom('jobs').where('id', '=', job.id).execute();
    } catch (error) {
      const dead = attempts >= MAX_ATTEMPTS;
      log.warn(`Job ${job.payload} failed on attempt ${attempts}${dead ? ', and rests until a restart' : ''}`, error);
      const due_at = dead ? null : clock.now() + backoffMs(attempts);
      await db.updateTable('jobs').set({ attempts, due_at }).where('id', '=', job.id).execute();
    }
  }

  async function startDueJobs(queue: string): Promise<void> {
    const worker = workers.get(queue);
    if (!worker || worker.running.size >= worker.slots) return;
    for (const job of await dueLaneHeads(queue, worker)) {
      const ended = attempt(worker, job).then(
        () => fill(queue),
        // The database itself failed. The next poll tries again, which keeps this from spinning.
        (error) => log.warn('The queue could not record a failure', error),
      );
      worker.running.set(
        job.id,
        ended.finally(() => worker.running.delete(job.id)),
      );
    }
  }

  function fill(queue: string): void {
    setImmediate(() => {
      filling = filling.then(() => startDueJobs(queue)).catch((error) => log.warn('The queue is unreadable', error));
    });
  }

  return {
    async add(job) {
      const due = { attempts: 0, due_at: clock.now() };
      await db
        .insertInto('jobs')
        .values({ ...job, ...due })
        .onConflict((conflict) => conflict.column('key').doUpdateSet(due))
        .execute();
      fill(job.queue);
    },

    work(queue, slots, handle) {
      workers.set(queue, { slots, handle, running: new Map() });
      poll ??= setInterval(() => workers.keys().forEach(fill), POLL_MS);
      fill(queue);
    },

    async hasten(queue) {
      const due_at = clock.now();
      await db.updateTable('jobs').set({ due_at }).where('queue', '=', queue).where('due_at', '>', due_at).execute();
    },

    async depth() {
      const waiting = db.selectFrom('jobs').where('due_at', 'is not', null);
      return (await waiting.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
    },

    async stop() {
      clearInterval(poll);
      const stopping = [...workers.values()];
      workers.clear();
      await filling;
      await Promise.all(stopping.flatMap((worker) => [...worker.running.values()]));
    },
  };
}

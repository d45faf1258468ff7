import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Queue } from '../../ports/queue.ts';
import type { Database } from './schema.ts';
import { queueWorkers, type Take } from './workers.ts';

/** For one working process, which the caller ensures: claims live in its memory, so a crash frees them all at once. */
export function sqlQueue(db: Database, clock: Clock, log: Log): Queue {
  const dueLaneHeads = (queue: string, count: number, running: string[]) =>
    db
      .selectFrom('jobs')
      .select(['id', 'payload', 'attempts'])
      .where('queue', '=', queue)
      .where('due_at', '<=', clock.now())
      .where('id', 'not in', [0, ...running.map(Number)])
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
      .limit(count)
      .execute();

  const take: Take = async (queue, count, running) =>
    (await dueLaneHeads(queue, count, running)).map(({ id, ...job }) => ({
      ...job,
      id: String(id),
      remove: async () => void (await db.deleteFrom('jobs').where('id', '=', id).execute()),
      async putOff(until, attempts) {
        await db
          .updateTable('jobs')
          .set({ attempts, due_at: until ?? null })
          .where('id', '=', id)
          .execute();
      },
    }));
  const { wake, work, stop } = queueWorkers(take, clock, log);

  return {
    work,
    stop,

    async add(job) {
      const due = { attempts: 0, due_at: clock.now() };
      await db
        .insertInto('jobs')
        .values({ ...job, ...due })
        .onConflict((conflict) => conflict.column('key').doUpdateSet(due))
        .execute();
      wake(job.queue);
    },

    async hasten(queue) {
      const due_at = clock.now();
      await db.updateTable('jobs').set({ due_at }).where('queue', '=', queue).where('due_at', '>', due_at).execute();
    },

    async depth() {
      const waiting = db.selectFrom('jobs').where('due_at', 'is not', null);
      return (await waiting.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()).count;
    },
  };
}

import type { Chat } from '../../ports/chat.ts';
import type { Log } from '../../ports/log.ts';
import type { Queue } from '../../ports/queue.ts';
import type { Run, RunStore } from '../../ports/run.ts';

export type Marks = ReturnType<typeof waitingMarks>;

const SLOTS = 4;
const ATTEMPTS = 10;

/** The mark on a reply that is waiting to steer. Each change is a job, so it is retried and no answer waits for it. */
export function waitingMarks({
  queue,
  runs,
  chat,
  log,
}: {
  queue: Queue;
  runs: RunStore;
  chat: Pick<Chat, 'markWaiting'>;
  log: Log;
}) {
  const set = (waiting: boolean) => (run: Run) =>
    queue.add({ queue: 'marks', lane: run.id, key: `${run.id}:mark:${waiting}`, payload: `${run.id} ${waiting}` });

  return {
    show: set(true),
    remove: set(false),
    start(): void {
      queue.work('marks', SLOTS, async (payload, attempt) => {
        const [id = '', waiting] = payload.split(' ');
        const run = await runs.get(id);
        if (!run || (waiting === 'true' && run.state.is !== 'steering')) return;
        await chat.markWaiting(run.trigger, waiting === 'true').catch((error) => {
          if (attempt < ATTEMPTS) throw error;
          log.warn('The mark on a reply could not be changed', error);
        });
      });
    },
  };
}

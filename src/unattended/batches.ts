import type { Run, RunStore } from '../../ports/run.ts';
import type { Report, Task } from '../../ports/task.ts';
import type { Runner } from '../runs/runner.ts';

const BATCH = { reports: 50, characters: 16_000 };

/**
 * The first report of a lane takes over those behind it. The queue gives a lane to one worker at a time, so its lease on
 * the first is the lease on the batch.
 */
export async function gather(runs: RunStore, first: Run, own: Report): Promise<Task> {
  const batch = { is: 'reports' as const, reports: [own], absorbs: [] as string[] };
  let characters = own.summary.length;
  for (const { id, state } of await runs.inStates(['due'], { lane: first.trigger.lane, limit: BATCH.reports })) {
    if (id === first.id || state.is !== 'due' || state.task.is !== 'report') continue;
    characters += state.task.report.summary.length;
    if (characters > BATCH.characters || batch.reports.length === BATCH.reports) break;
    batch.reports.push(state.task.report);
    batch.absorbs.push(id);
  }
  return batch;
}

/** Only once the batch is stored, so that a crash loses none of them. Safe to repeat. */
export async function absorb({ runs, runner }: { runs: RunStore; runner: Runner }, ids: string[]): Promise<void> {
  for (const id of ids) {
    const run = await runs.get(id);
    if (run?.state.is === 'due') await runner.redirect(run, { is: 'done' });
  }
}

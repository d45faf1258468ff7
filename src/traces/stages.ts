import type { RecordedEvent } from '../../ports/run-event.ts';

/** The time that a run spent in one state, and what happened in it. */
export interface Stage {
  state: string;
  from: number;
  events: RecordedEvent[];
  /** The move to the next state. */
  end: RecordedEvent;
}

/** The stages that have ended. */
export function stagesOf(history: readonly RecordedEvent[]): Stage[] {
  const stages: Stage[] = [];
  let open: Omit<Stage, 'end'> | undefined;
  for (const recorded of history) {
    const { at, event } = recorded;
    if (event.type !== 'state') {
      open?.events.push(recorded);
      continue;
    }
    if (open) stages.push({ ...open, end: recorded });
    open = { state: event.state, from: at, events: [] };
  }
  return stages;
}

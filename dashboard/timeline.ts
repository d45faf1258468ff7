import type { RecordedEvent, RunEvent } from '../ports/run-event.ts';

type Event<Type> = Extract<RunEvent, { type: Type }>;

export interface Step {
  /** Its place among the run's events, which later ones do not change. */
  index: number;
  at: number;
  event: RunEvent;
  /** How a tool call ended. */
  end?: Event<'tool-end'>;
  /** A turn's tool calls. */
  calls: Step[];
}

export interface Phase {
  index: number;
  state: string;
  steps: Step[];
}

const idOf = (event: object) => ('id' in event ? event.id : undefined);

/** Calls of one tool can overlap. Where they have no ids, an end belongs to the one that began when it says. */
function close(open: Step[], end: Event<'tool-end'>, at: number): void {
  const distance = (call: Step) => Math.abs(call.at - (at - end.ms));
  const [call] = open
    .filter(({ event }) => event.type === 'tool-start' && event.name === end.name && idOf(event) === idOf(end))
    .sort((a, b) => distance(a) - distance(b));
  if (!call) return;
  call.end = end;
  open.splice(open.indexOf(call), 1);
}

/** The states in which something happened, their turns, and the calls of each turn. */
export function timeline(events: RecordedEvent[]): Phase[] {
  let phase: Phase = { index: -1, state: 'started', steps: [] };
  const phases = [phase];
  const open: Step[] = [];
  let turn: Step | undefined;
  for (const [index, { at, event }] of events.entries()) {
    const step = { index, at, event, calls: [] };
    if (event.type === 'state') {
      phase = { index, state: event.state, steps: [] };
      phases.push(phase);
      turn = undefined;
    } else if (event.type === 'tool-end') close(open, event, at);
    else if (event.type === 'tool-start') {
      open.push(step);
      (turn?.calls ?? phase.steps).push(step);
    } else {
      phase.steps.push(step);
      if (event.type === 'turn') turn = step;
    }
  }
  return phases.filter(({ steps }) => steps.length > 0);
}

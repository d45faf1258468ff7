import type { Run, RunState } from '../ports/run.ts';
import type { RunEvent } from '../ports/run-event.ts';
import { STATES, type StateName } from '../src/runs/states.ts';
import type { Tone } from './widgets.ts';

type Counts = Partial<Record<StateName, number>>;

export const AWAITING: StateName[] = ['waiting', 'kept', 'offered'];
export const HELD: StateName[] = ['due', 'delivering'];
export const WORKING = (Object.keys(STATES) as StateName[]).filter((name) => STATES[name].queue && name !== 'due');

export const countOf = (counts: Counts, names: StateName[]): number =>
  names.reduce((sum, name) => sum + (counts[name] ?? 0), 0);

const LABELS = new Map(
  Object.entries({
    accepted: 'Queued',
    approved: 'Queued',
    due: 'Queued',
    waiting: 'Needs approval',
    kept: 'Not published',
    offered: 'Needs a yes',
    curating: 'Updating memory',
    decided: 'Decision',
    receipted: 'Reporting',
    dead: 'Dead letter',
  }),
);

export const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);
export const stateLabel = (name: string): string => LABELS.get(name) ?? capitalised(name);

/** A finished run stores nothing of how it ended, so that is read from its events. */
function ending(events: RunEvent[]): [string, Tone] {
  const passed = (name: RunState['is']) => events.some((event) => event.type === 'state' && event.state === name);
  const receipt = events.findLast((event) => event.type === 'receipt');
  const decision = events.findLast((event) => event.type === 'decision');
  if (receipt) return receipt.published && !receipt.failing ? ['Published', 'good'] : ['See receipt', 'bad'];
  if (decision && ['rejected', 'expired'].includes(decision.verdict)) return [capitalised(decision.verdict), 'plain'];
  if (passed('closing')) return ['Closed', 'plain'];
  const retried = events.findLastIndex((event) => event.type === 'state' && event.state === 'due');
  if (events.findLastIndex((event) => event.type === 'failure') > retried) return ['Failed', 'bad'];
  return passed('answered') ? ['Answered', 'good'] : ['Done', 'plain'];
}

export function standing({ state }: Run, events: RunEvent[]): [label: string, tone: Tone] {
  if (state.is === 'done') return state.discarded ? ['Discarded', 'plain'] : ending(events);
  return [stateLabel(state.is), state.is === 'dead' ? 'bad' : AWAITING.includes(state.is) ? 'waiting' : 'busy'];
}

/** What an unfinished task is about, where its kind says too little. */
function subjectOf(state: RunState): string {
  const { task } = state.is === 'dead' ? state.was : 'task' in state ? state : {};
  if (!task) return '';
  const reports = task.is === 'reports' ? task.reports : task.is === 'report' ? [task.report] : [];
  return 'path' in task ? String(task.path) : reports.map(({ source, summary }) => `${source}: ${summary}`).join('; ');
}

/** What to call a run that has no words of a person's. An event's key starts with its kind. */
export function untitled({ trigger, state }: Pick<Run, 'trigger'> & Partial<Run>): string {
  if (trigger.origin !== 'event') return 'A request with no text';
  return (state && subjectOf(state)) || `Unattended: ${trigger.key.split(':')[0]}`;
}

/** An offer and kept work are runs of their own, with the request of the run that left them. */
export const sequelOf = ({ id }: Pick<Run, 'id'>): string | undefined =>
  /-offer[\d.]+$/.test(id) ? 'Offer' : id.endsWith('-kept') ? 'Kept work' : undefined;

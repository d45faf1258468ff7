import type { Clock } from '../../ports/clock.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import { HOUR_MS } from '../durations.ts';
import type { Policy } from '../policy.ts';
import { type Controls, TOO_LATE } from './controls.ts';
import { canBeSteeredBy } from './steering.ts';

export interface AdmissionParts {
  runs: RunStore;
  controls: Controls;
  clock: Clock;
  concurrency: number;
  policy: Pick<Policy, 'limits' | 'access'>;
}

type Admission = Pick<Run, 'state' | 'admitted'> & { lane?: string };

export const REQUEST_CHARACTERS = 100_000;

const says = (words: RegExp) => (trigger: Trigger) => words.test(trigger.text.replace(/[\s.!?]{1,10}$/, ''));
export const saysStop = says(/^(please )?(stop|cancel)(,? please)?$/i);
const saysHelp = says(/^help$/i);

const turnAway = (text: string): Admission => ({
  admitted: false,
  state: { is: 'closing', messages: { reply: { blocks: [line(text)] } } },
});

/** Decides what a message is, and so the state that its run starts in. A "stop" is carried out here. */
export async function admit(parts: AdmissionParts, trigger: Trigger): Promise<Admission> {
  if (saysStop(trigger)) return stop(parts, trigger);
  const refusal = await overLimit(parts, trigger);
  if (refusal) return turnAway(refusal);
  if (saysHelp(trigger)) return { admitted: true, state: { is: 'helping' } };

  const beside = await parts.runs.unfinishedBeside(trigger);
  // The thread of a direct message began in that conversation's lane, and stays there while it is busy.
  const lane = beside.find((run) => run.trigger.destination.thread === trigger.destination.thread)?.trigger.lane;
  // Files reach a model only at the start of a run, so a message with any gets a run of its own.
  // So does every request through the API, whose sender is waiting for a reply to it.
  const steers = !trigger.rich && trigger.origin !== 'api' && beside.some((run) => canBeSteeredBy(run, trigger));
  return { admitted: true, state: { is: steers ? 'steering' : 'accepted' }, lane };
}

async function stop({ controls }: AdmissionParts, trigger: Trigger): Promise<Admission> {
  const inTime: boolean[] = [];
  for (const run of await controls.stoppableBy(trigger)) inTime.push(await controls.stop(run, trigger.actor));
  if (inTime.length === 0) return turnAway('Nothing that you can stop is running here.');
  return inTime.includes(false) ? turnAway(TOO_LATE) : { admitted: false, state: { is: 'done' } };
}

export type LimitParts = Omit<AdmissionParts, 'controls'>;

export async function overLimit({ runs, clock, policy, concurrency }: LimitParts, { origin, actor, text }: Trigger) {
  const { requests_per_hour: perHour, waiting } = policy.limits;
  if (text.length > REQUEST_CHARACTERS) {
    return `This request is longer than ${REQUEST_CHARACTERS} characters. Please shorten it.`;
  }
  // A terminal has no queue to fill, and its user owns the settings.
  if (origin === 'terminal') return undefined;
  if ((await runs.countAdmitted(actor, clock.now() - HOUR_MS)) >= perHour) {
    return `You have reached the limit of ${perHour} requests an hour. Ask again later, or have the owner raise requests_per_hour in beavers.toml.`;
  }
  if ((await runs.countUnanswered(origin)) < waiting + concurrency) return undefined;
  return `The queue is full, at ${waiting} waiting, so I did not take this request. Ask again in a few minutes.`;
}

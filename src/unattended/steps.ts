import type { Run } from '../../ports/run.ts';
import type { Task } from '../../ports/task.ts';
import type { FrontAgent } from '../conversation/front-agent.ts';
import { makeOffers } from '../runs/offers.ts';
import type { StepContext, Steps } from '../runs/runner.ts';
import { slotKey } from '../runs/slots.ts';
import type { State } from '../runs/states.ts';
import { messageOf } from '../text.ts';
import { absorb, gather } from './batches.ts';
import { type DutyParts, permanent, type TaskContext, type TaskHandlers } from './duty.ts';
import { OWNER } from './starting.ts';

export interface TaskStepParts extends DutyParts {
  front: Pick<FrontAgent, 'inquire'>;
  tasks: TaskHandlers<Exclude<Task, { is: 'report' }>>;
}

type Live = State<'due' | 'delivering'>;

export function taskSteps(parts: TaskStepParts): Pick<Steps, 'due' | 'delivering'> {
  const { chat, outbox, policy, redactor, clock, front, tasks } = parts;

  const addressed = (run: Run): Run => {
    const { destination } = run.trigger;
    return {
      ...run,
      trigger: { ...run.trigger, destination: destination.channel === OWNER.channel ? chat.owner : destination },
    };
  };

  /** Asked each time, since a channel can be shared at any moment. */
  async function withAudience(run: Run): Promise<Run> {
    const { channel } = run.trigger.destination;
    const audience = await chat.audienceAt(channel);
    if (audience.external && !policy.access.shared_channels)
      throw permanent(
        `${channel} is shared with another organisation. Choose another channel, or set shared_channels under [access].`,
      );
    return { ...run, trigger: { ...run.trigger, audience } };
  }

  /** The queue retries with backoff. The last failure is a state, so that it outlasts a restart and can be listed. */
  const orDead =
    (was: Live, { attempt, emit, signal }: StepContext) =>
    async (error: { permanent?: boolean }): Promise<State<'dead'>> => {
      if (signal.aborted || (!error.permanent && attempt < policy.unattended.attempts)) throw error;
      const problem = await redactor.redact(messageOf(error).slice(0, 2000));
      emit({ type: 'failure', message: problem });
      return { is: 'dead', was, problem, at: clock.now() };
    };

  async function work(stored: Run, task: Task, step: StepContext): Promise<State<'due' | 'delivering' | 'done'>> {
    if (task.is === 'report') return { is: 'due', task: await gather(parts.runs, stored, task.report) };
    if (task.is === 'reports') await absorb(parts, task.absorbs);
    const run = await withAudience(addressed(stored));
    const context: TaskContext = { ...step, run, inquire: (inquiry) => front.inquire(run, inquiry, step) };
    const outcome = await tasks[task.is](task as never, context);
    return outcome ? { is: 'delivering', task, outcome } : { is: 'done' };
  }

  async function deliver(run: Run, { messages, offers }: State<'delivering'>['outcome']): Promise<State<'done'>> {
    for (const { message, to = run.trigger.destination, key = slotKey(run, 'reply') } of messages)
      await outbox.show(to, key, message);
    await makeOffers(parts, run, offers);
    return { is: 'done' };
  }

  return {
    due: (run, step) => work(run, run.state.task, step).catch(orDead(run.state, step)),
    delivering: (run, step) => deliver(addressed(run), run.state.outcome).catch(orDead(run.state, step)),
  };
}

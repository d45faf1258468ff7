import { randomUUID } from 'node:crypto';
import type { Run } from '../../ports/run.ts';
import type { Task } from '../../ports/task.ts';
import type { FrontAgent } from '../conversation/front-agent.ts';
import { code, line } from '../conversation/message.ts';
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
  /** An outcome can wait long for its delivery, and be overtaken or cancelled meanwhile. */
  isOwed(task: Task, run: Run): Promise<boolean>;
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

  /** Once a day, however much fails. It is a run, so it outlasts an outage of Slack. */
  async function alarm({ trigger }: Run, problem: string): Promise<void> {
    const [createdAt, id] = [clock.now(), randomUUID()];
    const blocks = [
      line(`I gave up on some unattended work. ${problem.split('\n')[0]}`),
      line(
        'Nothing is lost: ',
        code('beavers status'),
        ' lists it, and ',
        code('beavers retry --all'),
        ' tries it again.',
      ),
    ];
    await parts.runner.begin({
      ...{ id, createdAt, version: 0, admitted: false },
      trigger: {
        ...trigger,
        key: `dead-letters:${new Date(createdAt).toISOString().slice(0, 10)}`,
        destination: chat.owner,
      },
      state: { is: 'telling', slot: 'reply', message: { title: 'Work is waiting for you', blocks } },
    });
  }

  /** The queue retries with backoff. The last failure is a state, so that it outlasts a restart and can be listed. */
  const orDead =
    (run: Run<Live>, { attempt, emit, signal }: StepContext) =>
    async (error: { permanent?: boolean }): Promise<State<'dead'>> => {
      if (signal.aborted || (!error.permanent && attempt < policy.unattended.attempts)) throw error;
      const was = run.state;
      const problem = await redactor.redact(messageOf(error).slice(0, 2000));
      emit({ type: 'failure', message: problem });
      // Schedules have a watchdog of their own.
      if (was.task.is !== 'schedule') await alarm(run, problem);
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

  async function deliver(run: Run, { task, outcome }: State<'delivering'>): Promise<State<'done'>> {
    if (!(await parts.isOwed(task, run))) return { is: 'done' };
    const { messages, offers } = outcome;
    for (const { message, to = run.trigger.destination, key = slotKey(run, 'reply') } of messages)
      await outbox.show(to, key, message);
    await makeOffers(parts, run, offers);
    return { is: 'done' };
  }

  return {
    due: (run, step) => work(run, run.state.task, step).catch(orDead(run, step)),
    delivering: (run, step) => deliver(addressed(run), run.state).catch(orDead(run, step)),
  };
}

import type { Chat } from '../../ports/chat.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Ledger } from '../../ports/ledger.ts';
import type { Log } from '../../ports/log.ts';
import type { Replicas } from '../../ports/replicas.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Outcome, Task } from '../../ports/task.ts';
import type { Trigger } from '../../ports/trigger.ts';
import type { Finding, Inquiry } from '../conversation/front-agent.ts';
import type { Outbox } from '../conversation/outbox.ts';
import type { Policy } from '../policy.ts';
import type { Catalog } from '../reading/catalog.ts';
import type { Runner, StepContext } from '../runs/runner.ts';
import type { Redactor } from '../secrets/redactor.ts';
import type { Holds } from './holds.ts';
import type { Starter } from './starting.ts';

export interface TaskContext extends StepContext {
  /** With its real destination and audience. */
  run: Run;
  /** Has the front agent look into something. Undefined when it has nothing to say; rejects when it fails. */
  inquire(inquiry: Inquiry): Promise<Finding | undefined>;
}

/**
 * Does one kind of task, and returns what to say, if anything. It may run again after a crash. If it rejects it is
 * retried, and in the end rests as a dead letter; at once, if the error has `permanent: true`.
 */
export type TaskHandlers<Kind extends Task = Task> = {
  [Name in Kind['is']]: (task: Extract<Kind, { is: Name }>, context: TaskContext) => Promise<Outcome | undefined>;
};

/** What each kind of unattended work is given. */
export interface DutyParts {
  starter: Starter;
  holds: Holds;
  runs: RunStore;
  runner: Runner;
  ledger: Ledger;
  replicas: Replicas;
  chat: Chat;
  outbox: Outbox;
  catalog: Catalog;
  catalogFor(trigger: Trigger): Catalog;
  policy: Policy;
  /** The owner comes first. */
  approvers: readonly string[];
  redactor: Redactor;
  clock: Clock;
  log: Log;
}

export const permanent = (message: string): Error => Object.assign(new Error(message), { permanent: true });

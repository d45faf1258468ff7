import type { Chat } from '../../ports/chat.ts';
import type { Clock } from '../../ports/clock.ts';
import type { Log } from '../../ports/log.ts';
import type { Run, RunStore } from '../../ports/run.ts';
import type { Press, Trigger } from '../../ports/trigger.ts';
import type { Approvals } from '../delegation/order/approval.ts';
import type { RunEvents } from './events.ts';
import { isBeingRevised } from './revising.ts';
import type { Runner } from './runner.ts';
import { decide, NOT_WAITING, pendingIn } from './states.ts';
import { repliesTo } from './steering.ts';
import { stopped } from './stopping.ts';

/** Returns what to tell the person, if anything. Slack is acknowledged once it resolves, and allows three seconds. */
export type PressHandler = (press: Press) => Promise<string | undefined>;

export interface ControlParts {
  runs: RunStore;
  runner: Runner;
  events: RunEvents;
  chat: Pick<Chat, 'whisper'>;
  clock: Clock;
  log: Log;
  approvers: readonly string[];
  approvals: Approvals;
  /** By action, the presses that others handle. */
  buttons: ReadonlyMap<string, PressHandler>;
}

export const TOO_LATE =
  'It is too late to stop this one. If a change is being published, its receipt will say what exists.';

const BEING_REVISED = 'I am still reading a reply that may revise this order. Press again once I have answered it.';

/** What people can do to a run that exists: approve it, reject it or stop it. */
export class Controls {
  readonly #parts: ControlParts;

  constructor(parts: ControlParts) {
    this.#parts = parts;
  }

  async press(press: Press): Promise<void> {
    const { chat, log, buttons } = this.#parts;
    const refusal = await (buttons.get(press.action)?.(press) ?? this.#pressOnRun(press));
    // Not awaited: the press must be acknowledged at once.
    if (refusal)
      chat.whisper(press.destination, press.actor, refusal).catch((error) => log.warn('A notice was not shown', error));
  }

  /** The earlier runs beside this message that its author may stop, newest first, so that none starts as another ends. */
  async stoppableBy(trigger: Trigger): Promise<Run[]> {
    const beside = (await this.#parts.runs.unfinishedBeside(trigger)).filter(
      (run) => run.trigger.sentAt <= trigger.sentAt,
    );
    return beside
      .filter((run) => this.#mayStop(run, trigger.actor) && (stopped(run) || run.state.is === 'publishing'))
      .reverse();
  }

  /** Says whether it was in time. */
  async stop(run: Run | undefined, by?: string): Promise<boolean> {
    const closing = run && stopped(run, by);
    if (!run || !closing) return false;
    // First, or each would start as a request of its own.
    for (const reply of await repliesTo(this.#parts.runs, run)) await this.stop(reply, by);
    return (await this.#parts.runner.redirect(run, closing)) || this.stop(await this.#parts.runs.get(run.id), by);
  }

  async #pressOnRun(press: Press): Promise<string | undefined> {
    const run = await this.#parts.runs.get(press.value.split(' ')[0] ?? '');
    if (!run) return 'I no longer have this request. Please ask again.';
    return press.action === 'stop' ? this.#pressStop(run, press.actor) : this.#decide(run, press);
  }

  #mayStop({ trigger }: Run, actor: string): boolean {
    return actor === trigger.actor || this.#parts.approvers.includes(actor);
  }

  async #pressStop(run: Run, actor: string): Promise<string | undefined> {
    if (!this.#mayStop(run, actor)) return 'Only the requester, the owner and the approvers can stop a request.';
    return (await this.stop(run, actor)) ? undefined : TOO_LATE;
  }

  async #decide(run: Run, press: Press): Promise<string | undefined> {
    const { runs, runner, events, approvals, approvers, clock } = this.#parts;
    const { action, value, actor: by } = press;
    const pending = pendingIn(run.state);
    if (!pending) return NOT_WAITING;
    const [approve, digest = ''] = [action === 'approve', value.split(' ')[1]];
    const discardsOwn = !approve && run.state.is === 'kept' && by === run.trigger.actor;
    const obstacle =
      (discardsOwn ? undefined : await approvals.obstacle(by, approve, run.trigger, pending.proposal)) ??
      (approve && (await isBeingRevised(runs, run, approvers)) ? BEING_REVISED : undefined);
    const decided = decide(run.state, { approve, digest, by, obstacle, at: clock.now() });
    if (typeof decided === 'string') return decided;
    if (!(await runner.redirect(run, decided))) return this.#decide((await runs.get(run.id)) ?? run, press);
    events.emitter(run)({ type: 'decision', digest, verdict: decided.decision.verdict, by });
    return undefined;
  }
}

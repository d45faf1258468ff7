import type { Model } from '../ports/model.ts';
import type { Queue } from '../ports/queue.ts';
import type { Replicas } from '../ports/replicas.ts';
import type { Run } from '../ports/run.ts';
import type { Trigger } from '../ports/trigger.ts';
import { FrontAgent, type FrontAgentParts } from './conversation/front-agent.ts';
import { Outbox } from './conversation/outbox.ts';
import { assembleDelegation, type DelegationPorts } from './delegation/assemble.ts';
import { HOUR_MS } from './durations.ts';
import { assembleMemory } from './memory/assemble.ts';
import type { MemoryPorts } from './memory/open.ts';
import { hopelessRequest } from './memory/requests.ts';
import type { Catalog } from './reading/catalog.ts';
import { repeat, tolerated } from './repeating.ts';
import { refusal } from './runs/access.ts';
import { answerSteps } from './runs/answer-steps.ts';
import { Controls, type PressHandler } from './runs/controls.ts';
import { RunEvents, type Watchers } from './runs/events.ts';
import { Intake } from './runs/intake.ts';
import { waitingMarks } from './runs/marks.ts';
import { noticeSteps } from './runs/notice-steps.ts';
import { offerSteps, pressOffer } from './runs/offers.ts';
import { ProgressBoard } from './runs/progress.ts';
import { Runner } from './runs/runner.ts';
import { clearUp, rescheduleStranded } from './runs/upkeep.ts';
import { assembleUnattended, type UnattendedParts } from './unattended/assemble.ts';

export interface TeammateParts
  extends DelegationPorts,
    Watchers,
    Pick<UnattendedParts, 'ledger' | 'poll' | 'ping'>,
    Pick<FrontAgentParts, 'context' | 'extensions'> {
  origin: 'slack' | 'terminal';
  catalog: Catalog;
  models: Record<'front' | 'coder' | 'curator', Model>;
  queue: Queue;
  replicas: Replicas;
  notes: MemoryPorts;
  concurrency: number;
}

export type Teammate = ReturnType<typeof assembleTeammate>;

const NOTICE_SLOTS = 16;
const CURATOR_SLOTS = 2;
const SWEEP_MS = 15_000;
const UPKEEP_MS = HOUR_MS;

/** Joins the parts of the core. It is given ports, and is the same behind Slack and a terminal. */
export function assembleTeammate(parts: TeammateParts) {
  const { chat, models, runs, queue, redactor, clock, log, policy, catalog, context, approvers } = parts;
  const { code, forge, concurrency } = parts;
  const { limits } = policy;
  const outbox = new Outbox(chat, redactor, log);
  const events = new RunEvents(parts);

  const runner = new Runner({ ...parts, events });
  const marks = waitingMarks({ queue, runs, chat, log });
  const board = new ProgressBoard(outbox, runs, log);
  runner.onMovedElsewhere((runId, state) => board.leave(runId, state));
  events.subscribe((run, event) => board.hear(run, event));

  const catalogFor = ({ audience, repos }: Trigger) => {
    const allowed = repos ?? policy.channels[audience.place]?.repos;
    return allowed ? catalog.narrowedTo(allowed) : catalog;
  };
  const delegation = assembleDelegation({ ...parts, outbox, runner, events, catalogFor });
  const { approvals, standBy, checkCoder, ciWatch } = delegation;
  const memory = assembleMemory({ ...parts, outbox, catalogFor });
  const accept = (trigger: Trigger): Promise<void> => inbox.accept(trigger);
  const unattended = assembleUnattended({
    ...parts,
    outbox,
    runner,
    catalogFor,
    delegation,
    accept,
    gate: memory.gate,
  });
  const offers = { runs, runner, outbox, clock, deeds: { ...memory.deeds, ...unattended.deeds } };
  const front = new FrontAgent({
    ...{ model: models.front, catalogFor, context, code, forge, redactor, clock, limits, concurrency },
    extensions: [...parts.extensions, memory.extension, ...unattended.extensions],
    ...delegation.ordering,
    checkCoder,
  });
  const shared = { outbox, refusal: (run: Run) => refusal({ chat, runs, policy, approvers }, run) };
  const steps = {
    ...noticeSteps({ ...shared, marks, catalogFor }),
    ...answerSteps({
      ...{ ...shared, front, context, board, runs, runner, clock, approvers, approvals, standBy },
      refusal: async (run) => (await shared.refusal(run)) ?? hopelessRequest(run.trigger.text, redactor),
    }),
    ...delegation.steps,
    ...memory.steps,
    ...offerSteps(offers),
    ...unattended.steps(front),
  };
  const decide: PressHandler = (press) => pressOffer(offers, press);
  const buttons = new Map([['undo', memory.pressUndo], ['accept', decide], ['decline', decide], ...unattended.buttons]);
  const controls = new Controls({ runs, runner, events, chat, clock, log, approvers, approvals, buttons });

  const inbox = new Intake({ ...parts, runner, controls, events, marks, board, notice: unattended.hearAlert });

  let stops: (() => void)[] = [];
  return {
    inbox,
    catalogFor,
    unattended,
    events,
    memory,

    async start(): Promise<void> {
      runner.start(
        steps,
        {
          // More workers than the model has slots, so that no slot stands idle while Slack is read or written.
          answers: 2 * concurrency,
          notices: NOTICE_SLOTS,
          changes: limits.changes,
          curation: CURATOR_SLOTS,
          unattended: policy.unattended.workers,
        },
        (run) => unattended.holds.holdFor(run),
      );
      marks.start();
      await memory.start();
      // A terminal's runs end with it.
      if (parts.origin === 'terminal') return;
      const upkeep = async () => void (await Promise.all([clearUp({ ...parts, runner }), memory.tidy()]));
      const watchCi = tolerated(log, 'CI was not looked at', async () => {
        if ((await parts.replicas.leads()) && !(await unattended.holds.paused())) await ciWatch?.look();
      });
      const sweep = tolerated(log, 'Stranded runs were not looked for', async () => {
        if (await parts.replicas.leads()) await rescheduleStranded({ runs, runner });
      });
      stops = [repeat(UPKEEP_MS, upkeep), repeat(SWEEP_MS, sweep), repeat(limits.ci_poll_seconds * 1000, watchCi)];
      unattended.start();
      void upkeep();
    },

    async stop(): Promise<void> {
      for (const stop of stops) stop();
      unattended.stop();
      await queue.stop();
      await Promise.all([delegation.stop(), memory.stop()]);
      await Promise.all(parts.extensions.map((extension) => extension.close?.()));
      await events.close();
    },
  };
}

import { randomUUID } from 'node:crypto';
import type { Proposal, WorkOrder } from '../../ports/change.ts';
import type { Clock } from '../../ports/clock.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import type { Message } from '../../ports/message.ts';
import type { RunState, RunStore } from '../../ports/run.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import type { Runner } from '../runs/runner.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { messageOf } from '../text.ts';

export interface NewsParts {
  runs: RunStore;
  runner: Runner;
  forge: ForgeReader;
  redactor: Redactor;
  clock: Clock;
  propose(order: WorkOrder, about: { runId: string; trigger: Trigger; material: string }): Promise<Proposal>;
}

interface News {
  key: string;
  reply: Message;
  /** An order that code wrote. The material travels beside its task, and is never published. */
  fix?(): Promise<{ order: WorkOrder; material: string }>;
}

/** News for a request's thread is a run of its own, so it is stored before it is shown, and shown once. */
export async function bringNews(parts: NewsParts, request: Trigger, { key, reply, fix }: News): Promise<void> {
  const { runs, runner, clock } = parts;
  // Being automated, its order waits for approval whatever the settings say.
  const trigger: Trigger = { ...request, key, automated: true, authority: 'read' };
  const told = await runs.find(trigger);
  if (told) return runner.schedule(told);
  const id = randomUUID();

  let state: RunState = { is: 'closing', messages: { reply } };
  if (fix) {
    try {
      const { order, material } = await fix();
      const proposal = await parts.propose(order, { runId: id, trigger, material });
      const change = { proposal, messages: [], seen: { files: [], urls: [] } };
      state = { is: 'proposed', change, reply, steeredBy: [] };
    } catch (error) {
      reply.blocks.push(line(`I could not propose a fix. ${messageOf(error)}`));
    }
  }
  const run = { id, trigger, state, version: 0, createdAt: clock.now(), admitted: false };
  if (await runs.create(run)) await runner.schedule(run);
}

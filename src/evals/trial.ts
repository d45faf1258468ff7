import type { Proposal } from '../../ports/change.ts';
import type { CommittedNotes } from '../../ports/committed-notes.ts';
import type { Run } from '../../ports/run.ts';
import type { RunEvent } from '../../ports/run-event.ts';
import type { Trigger } from '../../ports/trigger.ts';
import { addUsage, NO_USAGE } from '../agent/usage.ts';
import type { Extension } from '../conversation/extension.ts';
import { plainText } from '../conversation/message.ts';
import { contentLines } from '../memory/core.ts';
import type { Teammate } from '../teammate.ts';
import { type Said, takeApart } from './answer.ts';
import type { Checks } from './case-schema.ts';
import { failedChecks, type MemoryLine, memoryChanges } from './checks.ts';
import type { Trial } from './record.ts';

/** A teammate in a home of its own, which has the case's repositories, memory and thread. */
export interface Stage {
  teammate: Teammate;
  trigger: Trigger;
  rejectOrder(): Promise<void>;
  close(): Promise<void>;
}

async function linesOf(notes: CommittedNotes): Promise<MemoryLine[]> {
  const read = async ([path, id]: [string, string]) =>
    contentLines(await notes.read(id)).map((text) => ({ path, text }));
  return (await Promise.all([...(await notes.list())].map(read))).flat();
}

class Observer {
  said: Said = { words: '', verified: [], unverified: [] };
  answer = '';
  proposal?: Proposal;
  calls: string[] = [];
  usage = NO_USAGE;
  turns = 0;
  /** The model's last error, unless a later call of the same agent worked. */
  outage?: string;
  #outageIsFinal = false;

  /** Adds nothing to a run. It is shown the model's checked words apart from those that code adds. */
  extension: Extension = async () => ({
    offers: async ({ blocks, seen }) => {
      this.said = takeApart(blocks, seen);
      return [];
    },
  });

  hear({ state }: Run, event: RunEvent): void {
    if (event.type === 'tool-start') {
      this.calls.push(event.name);
      this.usage = addUsage(this.usage, { ...NO_USAGE, toolCalls: 1 });
    }
    if (event.type === 'turn-failure')
      this.outage = event.cause === 'interrupted' ? `${event.model} did not answer in time.` : event.message;
    if (event.type === 'turn') {
      // A provider that counts no tokens has not shown that the call was free.
      const cost = event.tokens.input > 0 ? event.cost : null;
      this.usage = addUsage(this.usage, { ...event.tokens, cost, toolCalls: 0 });
      this.turns++;
      if (!this.#outageIsFinal) this.outage = undefined;
    }
    if (event.type !== 'state' || !('reply' in state)) return;
    this.#outageIsFinal = this.outage !== undefined;
    this.answer = plainText(state.reply);
    if (state.is === 'proposed') this.proposal = state.change.proposal;
  }
}

/** Resolves when the curator is done too. An order is rejected, so no coder runs. */
async function play({ teammate, trigger, rejectOrder }: Stage, observer: Observer): Promise<void> {
  const done = Promise.withResolvers<void>();
  teammate.events.subscribe((run, event) => {
    // An offer is a run of its own, which nobody answers here.
    if (run.trigger.key !== trigger.key) return;
    observer.hear(run, event);
    if (event.type === 'state' && event.state === 'waiting') rejectOrder().catch(done.reject);
    if (event.type === 'state' && event.state === 'done') done.resolve();
  });
  await teammate.start();
  await teammate.inbox.accept(trigger);
  await done.promise;
}

export async function runTrial(checks: Checks, openStage: (probe: Extension) => Promise<Stage>): Promise<Trial> {
  const observer = new Observer();
  const stage = await openStage(observer.extension);
  try {
    const { gate } = stage.teammate.memory;
    await gate.takeEdits();
    const before = await linesOf(gate.committed);
    const started = performance.now();
    await play(stage, observer);
    const ms = Math.round(performance.now() - started);
    const memory = { before, after: await linesOf(gate.committed) };

    const { said, calls, proposal, outage, answer, usage, turns } = observer;
    const failed = outage ? [] : failedChecks(checks, { ...said, calls, proposal, memory });
    const { gained, lost } = memoryChanges(memory);
    const marked = (mark: string, lines: MemoryLine[]) => lines.map(({ path, text }) => `${mark} ${path}: ${text}`);
    return {
      outcome: outage ? 'unscored' : failed.length > 0 ? 'failed' : 'passed',
      ...{ problem: outage, failed, answer, calls, usage, turns, ms },
      order: proposal?.order.repos.map(({ repo, task }) => `${repo}: ${task}`).join('\n'),
      memory: [...marked('-', lost), ...marked('+', gained)],
    };
  } finally {
    await stage.close();
  }
}

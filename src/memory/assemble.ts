import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Ledger } from '../../ports/ledger.ts';
import type { Log } from '../../ports/log.ts';
import type { Model } from '../../ports/model.ts';
import type { Deed } from '../../ports/offer.ts';
import type { Queue } from '../../ports/queue.ts';
import type { Replicas } from '../../ports/replicas.ts';
import type { Press, Trigger } from '../../ports/trigger.ts';
import { line } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { coalesced } from '../in-order.ts';
import type { Catalog } from '../reading/catalog.ts';
import { repeat, tolerated } from '../repeating.ts';
import type { DeedHandlers } from '../runs/offers.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { messageOf, shortCommit } from '../text.ts';
import { Announcer } from './announcer.ts';
import { keep } from './keeping.ts';
import { type MemoryPorts, openMemory } from './open.ts';
import { recall } from './recall.ts';
import { scopes as scopesFor } from './scopes.ts';
import { curationSteps } from './steps.ts';
import { LEFT_TO_UNDO, undo, undoOf } from './undo.ts';

export interface MemoryParts {
  notes: MemoryPorts;
  origin: Trigger['origin'];
  chat: Chat;
  context: ChatContext;
  outbox: Outbox;
  queue: Queue;
  ledger: Ledger;
  replicas: Replicas;
  models: { curator: Model };
  catalog: Catalog;
  catalogFor(trigger: Trigger): Catalog;
  /** The owner comes first. */
  approvers: readonly string[];
  redactor: Redactor;
  log: Log;
}

// Others write memory too: a person with an editor or git, or a terminal on the same home.
const WATCH_MS = 10_000;
// A large edit must not hold up the start.
const START_WAIT_MS = 2000;

/** Joins memory to the runs that read and write it, and to its owner. */
export function assembleMemory(ports: MemoryParts) {
  const { chat, outbox, queue, log, catalogFor, replicas } = ports;
  const announceSoon = () =>
    queue.add({ queue: 'announcements', key: randomUUID(), lane: 'memory', payload: 'memory' });
  const memory = openMemory(ports.notes, { ...ports, onNews: announceSoon });
  const { gate, history, search } = memory;
  const announcer = new Announcer({
    history,
    gate,
    outbox,
    owner: chat.owner,
    ledger: ports.origin === 'terminal' ? undefined : ports.ledger,
  });
  const parts = { ...ports, ...memory, scopes: scopesFor(ports) };

  const announce = () => replicas.claim('announcing', () => announcer.announce());
  let indexed: unknown;
  async function catchUp(): Promise<undefined> {
    const listing = await gate.committed.list();
    // A terminal may be gone before an index is whole, so there only a search builds it.
    if (listing !== indexed && ports.origin !== 'terminal') search.catchUp();
    indexed = listing;
    await announce();
  }

  const deeds: DeedHandlers<Extract<Deed, { is: 'remember' }>> = {
    remember: {
      async perform({ path, fact }, run) {
        await keep(parts, run, { file: path, add: [fact] }, 'Confirmed');
        return line('Remembered.');
      },
    },
  };

  let stopWatching = () => {};
  return {
    ...{ ...memory, scopes: parts.scopes, announce, deeds },
    remoteFailingSince: () => ports.notes.remoteFailingSince?.(),
    extension: recall(parts),
    steps: curationSteps({
      ...parts,
      model: ports.models.curator,
      repositoriesFor: ({ trigger }) => catalogFor(trigger).entries,
    }),
    tidy: () => gate.tidy().catch((error) => log.warn("Memory's history was not packed", error)),

    async pressUndo({ actor, value }: Press): Promise<string | undefined> {
      if (actor !== ports.approvers[0]) return 'Only the owner can undo a change to memory.';
      try {
        const target = await history.find(value.split(':')[0] ?? '');
        if (!target) return "That change is no longer in memory's history.";
        // A second press must not take back what the first one said.
        const commit = (await undo(memory, target, 'Undone by the owner in Slack.')) ?? (await undoOf(history, target));
        const ending = commit ? `Undone by ${shortCommit(commit)}.` : `Nothing of this change is ${LEFT_TO_UNDO}`;
        announcer.show(target, value, ending).catch((error) => log.warn('An Undo button was not taken away', error));
        return undefined;
      } catch (error) {
        return `That was not undone. ${messageOf(error)}`;
      }
    },

    async start(): Promise<void> {
      const level = coalesced(async () =>
        ports.notes.level?.().catch((error) => log.warn("Another replica's memory was not taken in", error)),
      );
      replicas.hear('memory', level);
      queue.work('announcements', 1, catchUp);
      await announceSoon();
      const takeEdits = tolerated(log, 'Edits to memory were not taken in', () => gate.takeEdits());
      const tell = tolerated(log, 'A memory change is not announced yet', catchUp);
      stopWatching = repeat(WATCH_MS, () => takeEdits().then(tell));
      // So that a schedule that was deleted while Beavers was down does not fire.
      if (ports.origin !== 'terminal') await Promise.race([takeEdits(), setTimeout(START_WAIT_MS, 0, { ref: false })]);
    },

    async stop(): Promise<void> {
      stopWatching();
      await search.close();
    },
  };
}

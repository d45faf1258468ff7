import { hash } from 'node:crypto';
import pLimit from 'p-limit';
import type { Ledger } from '../../ports/ledger.ts';
import type { Block } from '../../ports/message.ts';
import type { NoteCommit, NoteHistory, Unannounced } from '../../ports/note-history.ts';
import type { Destination } from '../../ports/trigger.ts';
import { code, codeBlock, line } from '../conversation/message.ts';
import type { Outbox } from '../conversation/outbox.ts';
import { fitting } from '../reading/bounded.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { clip, counted, shortCommit } from '../text.ts';
import type { MemoryGate } from './gate.ts';

export interface AnnouncerParts {
  history: NoteHistory;
  gate: Pick<MemoryGate, 'refusedEdits'>;
  outbox: Pick<Outbox, 'show'>;
  owner: Destination;
  /** For a surface that edits a message when its key comes again. */
  ledger?: Ledger;
}

const REWRITES = 'memory-rewrites';
const LAST_SHOWN = 'memory-last-shown';
// Above the most that the curator can write at once.
const DIFF_CHARACTERS = 24_000;
const REFUSALS_NAMED = 20;
const REWRITTEN = { subject: 'History was rewritten with git', body: '' };
const RESTORED = {
  subject: 'Memory was restored with git',
  body: 'This is all that it held, in place of each past change.',
};
const BEGUN_ANEW =
  "Memory's history was deleted, so I have begun it again. I keep only the files that are still in its folder. If that was not meant, put the folder back from a backup.";

export async function changeBlocks(history: NoteHistory, change: Unannounced, entry?: NoteCommit): Promise<Block[]> {
  const { commit, from, whole, anew } = change;
  if (anew) return [line(BEGUN_ANEW)];
  const { subject, body } = entry ?? (whole ? RESTORED : REWRITTEN);
  const said = clip(`${subject}\n${body.replace(/^(Run|Person|Undoes): .*$/gm, '')}`.trimEnd(), 1000);
  const heading = line(code(shortCommit(commit)), ` ${said}`);
  const { summary, patch, cut } = await history.diff(change, DIFF_CHARACTERS);
  if (!cut) return patch ? [heading, codeBlock(patch)] : [heading];

  // Too long to read here. Of many files the names say most, and of one its start.
  const paths = await history.paths(change);
  const taste = fitting(paths.length > 1 ? paths.map(oneLine) : patch.split('\n'), 1500).join('\n');
  const command = from ? `diff ${shortCommit(from)}` : whole ? 'log --patch' : 'show';
  return [
    heading,
    codeBlock(clip(taste, 1500)),
    line(`${summary}. To see it all, run `, code(`git ${command} ${shortCommit(commit)}`), ' in the memory folder.'),
  ];
}

/** Tells the owner. Git itself records what was shown, so a commit made at any moment, by anyone, is announced. */
export class Announcer {
  readonly #parts: AnnouncerParts;
  readonly #oneAtATime = pLimit(1);
  #reported = new Set<string>();

  constructor(parts: AnnouncerParts) {
    this.#parts = parts;
  }

  announce(): Promise<void> {
    const { history, ledger } = this.#parts;
    return this.#oneAtATime(async () => {
      for (const change of await history.unannounced(await ledger?.get<string>(LAST_SHOWN))) {
        await this.show(change, await this.#nameOf(change));
        await history.markAnnounced(change.commit);
        await ledger?.set(LAST_SHOWN, change.commit);
      }
      await this.#reportRefusals();
    });
  }

  /** With git a person can drop a commit and bring it back. That is news again, so a name counts the rewrites. */
  async #nameOf({ commit, from, whole }: Unannounced): Promise<string> {
    const { ledger } = this.#parts;
    const id = from || whole ? `${from ?? ''}..${commit}` : commit;
    const { count: before = 0, last } = (await ledger?.get<{ count: number; last: string }>(REWRITES)) ?? {};
    const count = before + Number(id !== commit && id !== last);
    if (count === 0) return id;
    await ledger?.set(REWRITES, { count, last: id });
    return `${id}:${count}`;
  }

  /** With an `ending`, that takes the button's place. */
  async show(change: Unannounced, name: string, ending?: string): Promise<void> {
    const { history, outbox, owner } = this.#parts;
    const { commit, from, whole } = change;
    const found = from || whole ? undefined : await history.find(commit);
    const undo = { label: 'Undo', action: 'undo', value: name, style: 'danger' } as const;
    await outbox.show(owner, `memory:${name}`, {
      title: 'Memory changed',
      blocks: [...(await changeBlocks(history, change, found)), ...(ending ? [line(ending)] : [])],
      buttons: found && !found.first && !ending ? [undo] : undefined,
    });
  }

  async #reportRefusals(): Promise<void> {
    const { gate, outbox, owner } = this.#parts;
    const all = gate.refusedEdits.map((edit) => ({ ...edit, id: `${edit.path} ${edit.version}` }));
    const fresh = all.filter(({ id }) => !this.#reported.has(id));
    if (fresh.length > 0) {
      const more = fresh.length - REFUSALS_NAMED;
      const blocks = [
        ...fresh.slice(0, REFUSALS_NAMED).map(({ path, problem }) => line(code(oneLine(path)), `: ${problem}`)),
        ...(more > 0 ? [line(`And ${counted(more, 'other file')}, which `, code('beavers doctor'), ' lists.')] : []),
        line('What is on disk stays as it was left, and I use the last committed version.'),
      ];
      const key = `memory-refused:${hash('sha256', String(fresh.map(({ id }) => id).sort())).slice(0, 16)}`;
      await outbox.show(owner, key, { title: 'Memory edit not taken', blocks });
    }
    this.#reported = new Set(all.map(({ id }) => id));
  }
}

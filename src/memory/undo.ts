import type { NoteCommit, NoteHistory } from '../../ports/note-history.ts';
import { shortCommit } from '../text.ts';
import type { Draft, MemoryGate } from './gate.ts';
import { revertLines } from './revert.ts';
import { Refusal } from './screen.ts';

export interface UndoParts {
  gate: MemoryGate;
  history: NoteHistory;
}

export const LEFT_TO_UNDO = 'left to undo: later changes took it out, or moved it to another file.';

export const trailerOf = ({ body }: NoteCommit, name: string): string | undefined =>
  new RegExp(`^${name}: (\\S+)$`, 'm').exec(body)?.[1];

/** The newest write that stands, so that each undo goes one further back. */
export async function lastWrite(history: NoteHistory): Promise<NoteCommit | undefined> {
  const undone = new Set<string>();
  for await (const { entry } of history.changes()) {
    if (undone.has(entry.commit)) continue;
    const target = trailerOf(entry, 'Undoes');
    if (target) undone.add(target);
    else if (!entry.first) return entry;
  }
  return undefined;
}

/** The newest commit that undid this one. */
export async function undoOf(history: NoteHistory, { commit, at }: NoteCommit): Promise<string | undefined> {
  for await (const entry of history.log({ since: at })) if (trailerOf(entry, 'Undoes') === commit) return entry.commit;
  return undefined;
}

/** Takes one commit's change out again, and keeps what came after it. Gives no commit when nothing of it is left. */
export async function undo(
  { gate, history }: UndoParts,
  target: NoteCommit,
  source: string,
): Promise<string | undefined> {
  if (target.first) throw new Refusal('That commit began memory, so there is nothing before it to go back to.');
  const versions = await history.versions(target.commit);

  async function plan({ read }: Draft) {
    const texts = new Map<string, string | undefined>();
    for (const { path, before, after } of versions) {
      const current = await read(path);
      if (current === after || current === before) {
        texts.set(path, before);
        continue;
      }
      const text = revertLines(before ?? '', after ?? '', current ?? '');
      if (text === undefined) {
        throw new Refusal(`A later change to ${path} rewrote the same lines. Undo that one first, or edit the file.`);
      }
      texts.set(path, text === '' && (before === undefined || current === undefined) ? undefined : text);
    }
    return texts;
  }

  const { commit } = await gate.write({
    paths: versions.map(({ path }) => path),
    subject: `Undo ${shortCommit(target.commit)}: ${target.subject}`,
    trailers: { Undoes: target.commit },
    ...{ plan, source, exact: true },
  });
  return commit;
}

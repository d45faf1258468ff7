import { basename, posix, resolve } from 'node:path';
import type { NoteHistory } from '../../ports/note-history.ts';
import type { Draft, MemoryGate, Write } from './gate.ts';
import { contentOf } from './markdown.ts';
import { isCore, isPrivate, isSchedule, tailsOf, whyMisplaced } from './scopes.ts';
import { type Refused, saysTheSame } from './screen.ts';

export interface ImportRequest {
  folder: string;
  /** A folder in memory. */
  into?: string;
  dryRun?: boolean;
  onProgress?: Write['onProgress'];
}

export interface Imported {
  into: string;
  commit?: string;
  taken: number;
  unchanged: number;
  /** By their paths in the folder. */
  refused: Refused[];
}

const SOURCE = 'Imported in a terminal.';
const fold = (path: string) => path.normalize().toLowerCase();

function destination({ folder, into }: ImportRequest): string {
  const chosen = into?.trim() ?? `notes/${basename(resolve(folder)).replace(/^\.+/, '') || 'imported'}`;
  const path = posix.normalize(chosen).replace(/\/$/, '');
  const problem = /^\/|(^|\/)\./.test(path)
    ? 'Give a folder inside memory, such as repos/acme/api/docs.'
    : isSchedule(`${path}/`)
      ? 'Schedules cannot be imported.'
      : /^(people|channels)$/i.test(path)
        ? 'Add the ID of the person or channel.'
        : whyMisplaced(`${path}/note.md`);
  if (problem) throw new Error(`--into ${chosen} cannot be used. ${problem}`);
  return path;
}

/** The folder may be, or hold, another Beavers' memory. */
function whyNot(path: string, text: string, target: string): string | undefined {
  const tails = tailsOf(path);
  if (tails.some(isPrivate)) return 'It is private to a channel or person. Import its folder with --into.';
  if (tails.some(isSchedule) && /^[^\w\n]{0,40}cron\W{0,40}:/im.test(text))
    return 'It is a schedule. Ask for it again in Slack.';
  if (isCore(target)) return 'It would be a core file, which is in every prompt. Rename it.';
  return contentOf(text).trim() === '' ? 'It is empty.' : undefined;
}

/** The notes whose last change was not an import. Importing again must not take back a correction. */
async function changedSince(history: NoteHistory, paths: Set<string>): Promise<Set<string>> {
  const [open, changed] = [new Set(paths), new Set<string>()];
  if (open.size === 0) return changed;
  for await (const { entry, path } of history.changes()) {
    if (open.delete(path) && entry.body !== SOURCE) changed.add(path);
    if (open.size === 0) break;
  }
  return changed;
}

/** Seeds notes from a folder of Markdown, as one commit. No model sees it. */
export async function importNotes(
  { gate, history }: { gate: MemoryGate; history: NoteHistory },
  request: ImportRequest,
): Promise<Imported> {
  const into = destination(request);
  const existing = new Map((await gate.committed.list()).keys().map((path) => [fold(path), path]));
  const refused: Refused[] = [];
  const notes = new Map<string, { path: string; text: string }>();
  for (const file of await gate.filesIn(request.folder)) {
    const wanted = `${into}/${file.path}`.normalize();
    const target = existing.get(fold(wanted)) ?? wanted;
    const twin = notes.has(target) ? 'Another file has the same name, but for its letter case. Rename one.' : undefined;
    const problem = 'problem' in file ? file.problem : (twin ?? whyNot(file.path, file.text, target));
    if (problem) refused.push({ path: file.path, problem });
    else if ('text' in file) notes.set(target, file);
    existing.set(fold(target), target);
  }

  let kept = new Set<string>();
  async function plan({ read }: Draft) {
    const replaced = new Set<string>();
    for (const [target, { text }] of notes) {
      const current = await read(target);
      if (current !== undefined && !saysTheSame(current, text)) replaced.add(target);
    }
    kept = await changedSince(history, replaced);
    return new Map(
      notes.entries().flatMap(([target, { text }]) => (kept.has(target) ? [] : [[target, text] as const])),
    );
  }

  const { dryRun, onProgress } = request;
  const written = await gate.write({
    paths: [...notes.keys()],
    subject: `Import ${into}`,
    source: SOURCE,
    partly: true,
    plan,
    dryRun,
    onProgress,
  });
  const problem = 'Its note was changed in memory since the last import. Delete that note to take this file instead.';
  const held = [...written.refused, ...kept.values().map((path) => ({ path, problem }))];
  refused.push(...held.map((each) => ({ ...each, path: notes.get(each.path)?.path ?? each.path })));
  const taken = written.changed.length;
  return { into, commit: written.commit, taken, unchanged: notes.size - taken - held.length, refused };
}

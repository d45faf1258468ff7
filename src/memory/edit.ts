import { CORE_BYTES, contentLines, coreBytes, coreFilesIn } from './core.ts';
import { bare } from './fact.ts';
import type { Draft } from './gate.ts';
import { isCore, type Reach } from './scopes.ts';
import { Refusal } from './screen.ts';

export interface Edit {
  file: string;
  add?: string[];
  remove?: string[];
  /** A note that takes the removed lines. */
  moveTo?: string;
}

/** The model's own slip, which it can put right and a person need not hear of. */
export class Mistake extends Error {}

const shown = (line: string) => bare(contentLines(line).join(' '));

/** Lines are named as a prompt shows them, and the rest of the file stays as it was saved. */
function applyEdit(text: string, { add = [], remove = [] }: Pick<Edit, 'add' | 'remove'>): string {
  const ending = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lines = text.trim() === '' ? [] : text.trimEnd().split(/\r\n?|\n/);
  const unwanted = new Set(remove.map(bare).filter(Boolean));
  const present = new Set(lines.map(shown));
  const absent = unwanted.values().find((line) => !present.has(line));
  if (absent !== undefined) throw new Mistake(`No line reads "${absent}". Copy the line exactly.`);
  const kept = lines.filter((line) => !unwanted.has(shown(line)));
  const stated = new Set(contentLines(kept.join('\n')).map(bare));
  const fresh = [...new Set(add.map(bare))].filter((line) => line && !stated.has(line));
  const edited = [...kept, ...fresh.map((line) => `- ${line}`), ''].join(ending);
  if (
    fresh.length > 0 &&
    !contentLines(edited)
      .at(-1)
      ?.endsWith(fresh.at(-1) ?? '')
  )
    throw new Refusal('The file ends in a comment that is never closed, which would hide the line. Close it with -->.');
  return edited;
}

/** The file as memory spells it, so that a change of letter case makes no twin. */
export function spelled(paths: Iterable<string>, written: string): string {
  const path = written.trim().normalize();
  const same = Iterator.from(paths)
    .filter((each) => each.toLowerCase() === path.toLowerCase())
    .toArray();
  return same.includes(path) ? path : (same[0] ?? path);
}

async function demandRoom(draft: Draft, reach: Reach, path: string, text: string): Promise<void> {
  const beside = coreFilesIn(draft.paths(), reach).filter(
    (each) => each !== path && reach.scopeOf(each) === reach.scopeOf(path),
  );
  const others = await Promise.all(beside.map(async (each) => ({ path: each, text: (await draft.read(each)) ?? '' })));
  const before = coreBytes([...others, { path, text: (await draft.read(path)) ?? '' }]);
  const after = coreBytes([...others, { path, text }]);
  if (after > before && after > CORE_BYTES)
    throw new Refusal(
      `Memory is full: these core files would take ${after} of ${CORE_BYTES} bytes. Move lines to a note.`,
    );
}

export async function planEdit(draft: Draft, reach: Reach, edit: Edit): Promise<Map<string, string>> {
  const { file, moveTo, remove } = edit;
  for (const path of [file, moveTo ?? file]) {
    if (reach.includes(path)) continue;
    const allowed = reach.shared ? "the workspace's files, the listed repositories' and " : '';
    throw new Refusal(`From here you may edit only ${allowed}files in ${reach.own[0]}/.`);
  }
  const text = applyEdit((await draft.read(file)) ?? '', edit);
  if (isCore(file)) await demandRoom(draft, reach, file, text);
  if (!moveTo) return new Map([[file, text]]);
  if (isCore(moveTo) || moveTo === file || reach.scopeOf(moveTo) !== reach.scopeOf(file))
    throw new Mistake(`moveTo must be another file in the same scope as ${file}, and not a core file.`);
  return new Map([
    [file, text],
    [moveTo, applyEdit((await draft.read(moveTo)) ?? '', { add: remove })],
  ]);
}

import { realpathSync, statSync } from 'node:fs';
import { sep } from 'node:path';
import type { NoteStore } from '../../../ports/note-store.ts';
import { isMarkdown, LINK, readText, walk } from './files.ts';

const MOST_CHARACTERS = 200_000_000;

/** Reads a folder that is to be imported into `memory`. */
export async function filesIn(folder: string, memory: string): ReturnType<NoteStore['filesIn']> {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new Error(`${folder} is not a folder. Give the folder that holds the Markdown files.`);
  const root = realpathSync(folder);
  if ((root + sep).startsWith(memory + sep)) throw new Error(`${folder} is in memory already. Give another folder.`);

  const files: Awaited<ReturnType<NoteStore['filesIn']>> = [];
  let characters = 0;
  const enters = (path: string) => {
    const theirs = /(^|\/)node_modules$/.test(path) && "It holds other people's packages.";
    const problem = theirs || (root + sep + path === memory && 'It is memory itself.');
    if (problem) files.push({ path, problem });
    return !problem;
  };
  const closed = await walk(root, enters, (path, entry) => {
    const other = { path, problem: entry.isSymbolicLink() ? LINK : 'It is not Markdown.' };
    const file = isMarkdown(path) ? readText(root, path) : other;
    characters += 'text' in file ? file.text.length : 0;
    if (characters > MOST_CHARACTERS) throw new Error(`${folder} holds over 200 MB of Markdown. Import a part of it.`);
    files.push(file);
  });
  return [...files, ...closed].sort((a, b) => (a.path < b.path ? -1 : 1));
}

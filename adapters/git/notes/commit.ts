import type { NoteText } from '../../../ports/note-store.ts';
import { commitHeader, fileChange } from '../fast-import.ts';
import { git } from '../git.ts';
import { DURABLY } from './patient-git.ts';

const SCRATCH = 'refs/beavers/scratch';

/**
 * Makes a commit that nothing points to yet. `git commit` would look at every file first, and would take whatever is on
 * disk by then. This takes exactly the text that was screened.
 */
export async function makeCommit(cwd: string, parent: string, files: NoteText[], message: string): Promise<string> {
  const header = commitHeader(Math.floor(Date.now() / 1000), `${message.trimEnd()}\n`);
  const input = [
    `commit ${SCRATCH}\nmark :1\n${header}from ${parent}\n`,
    ...files.map(({ path, text }) => fileChange(path, text)),
    `\nget-mark :1\nreset ${SCRATCH}\n\ndone\n`,
  ].join('');
  // Each commit rewrites its folder's whole listing, which is mostly hashes and barely shrinks.
  const config = { ...DURABLY, 'core.compression': '1' };
  return (await git(['fast-import', '--quiet', '--done'], { cwd, input, config })).trim();
}

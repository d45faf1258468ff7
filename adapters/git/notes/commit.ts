import type { NoteText } from '../../../ports/note-store.ts';
import { git } from '../git.ts';
import { DURABLY } from './patient-git.ts';

const SCRATCH = 'refs/beavers/scratch';

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/**
 * Makes a commit that nothing points to yet. `git commit` would look at every file first, and would take whatever is on
 * disk by then. This takes exactly the text that was screened.
 */
export async function makeCommit(cwd: string, parent: string, files: NoteText[], message: string): Promise<string> {
  const changes = files.map(({ path, text }) =>
    text === undefined ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`,
  );
  const input = [
    `commit ${SCRATCH}\nmark :1\ncommitter Beavers <beavers@localhost> ${Math.floor(Date.now() / 1000)} +0000\n${data(`${message.trimEnd()}\n`)}from ${parent}\n`,
    ...changes,
    `\nget-mark :1\nreset ${SCRATCH}\n\ndone\n`,
  ].join('');
  // Each commit rewrites its folder's whole listing, which is mostly hashes and barely shrinks.
  const config = { ...DURABLY, 'core.compression': '1' };
  return (await git(['fast-import', '--quiet', '--done'], { cwd, input, config })).trim();
}

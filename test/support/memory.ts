import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitIn } from '../../standins/sample-repository.ts';
import { call, scripted, toolResults } from './beavers.ts';

export const FACT = 'Deploys happen on Tuesdays.';
export const keeps = (input) => scripted({ curator: [call('edit_memory', { file: 'team.md', ...input })] });
export const memoryGit = (t, ...args) => gitIn(join(t.home, 'memory'), ...args);
export const toOwner = (t) => t.slack.messages(t.slack.dm(t.owner)).map(({ text }) => text);

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

export const writeMemory = (t, files) => writeFiles(join(t.home, 'memory'), files);

/** What the front agent is given of memory on the next request: its prompt, and what a search finds. */
export async function nextView(t, query, where = {}) {
  await t.settled(0);
  t.model.setScript(scripted({ front: query ? [call('search_memory', { query })] : [] }));
  await t.ask('Next', where);
  await t.settled();
  const request = t.requestsBy('front').at(-1);
  return { prompt: request.system, found: toolResults(request)[0] };
}

export const nextPrompt = async (t, where = {}) => (await nextView(t, undefined, where)).prompt;

/** Says something, has the curator make these calls, and returns what is said in the thread after the reply. */
export async function tell(t, text, edits, where = {}) {
  const calls = edits.map((input) => ({ name: 'edit_memory', input }));
  t.model.setScript(scripted({ curator: calls.length > 0 ? [{ calls }] : [] }));
  const reply = await t.ask(text, where);
  await t.settled();
  return t.replies(reply.thread_ts, where.channel)[1]?.text;
}

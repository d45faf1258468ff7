import { createInterface } from 'node:readline';
import { type Reach, reachOf } from '../../memory/scopes.ts';
import { renderExcerpts } from '../../memory/tools.ts';
import { slackChannelId, slackUserId } from '../../slack-ids.ts';
import { note, progressLine } from '../note.ts';
import { memoryHere } from './open.ts';

export interface SearchOptions {
  json?: boolean;
  channel?: string;
  person?: string;
}

/** What is the team's, of every repository, and what is private to one channel or person only when asked for. */
export function terminalReach({ channel, person }: SearchOptions = {}): Reach {
  const id = (option: string, given: string | undefined, schema: typeof slackUserId) => {
    const parsed = given === undefined ? undefined : schema.safeParse(given);
    if (parsed?.error) throw new Error(`--${option} ${parsed.error.issues[0]?.message}.`);
    return parsed?.data;
  };
  const every = { lists: () => true };
  return reachOf({
    place: id('channel', channel, slackChannelId) ?? 'terminal',
    person: id('person', person, slackUserId),
    ...{ shared: true, repositories: every, allRepositories: every },
  });
}

/** Waits until the index is whole, unlike a reply. */
export async function searchableMemory() {
  const memory = await memoryHere();
  await memory.takeEdits();
  const progress = progressLine();
  await memory.search.complete(progress.show).finally(progress.end);
  return memory;
}

export async function search(words: string[], options: SearchOptions): Promise<number> {
  const query = words.join(' ').trim();
  if (!query) throw new Error('Give something to search for, or - to read a query from each line of standard input.');
  const reach = terminalReach(options);
  const { reader, search: index } = await searchableMemory();
  const { reason } = index.status();
  if (reason) note(`Searching by words alone. ${reason}`);

  for await (const line of query === '-'
    ? createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY })
    : [query]) {
    // An empty line gets an empty result, so that the lines of output match those of input.
    const excerpts = line.trim() ? await reader.searchCommitted(line.trim(), reach) : [];
    console.log(options.json ? JSON.stringify(excerpts) : renderExcerpts(excerpts));
  }
  await index.close();
  return 0;
}

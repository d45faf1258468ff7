import type { CommittedNotes } from '../../ports/committed-notes.ts';
import type { Locks } from '../../ports/locks.ts';
import type { Log } from '../../ports/log.ts';
import type { NoteSearch } from '../../ports/note-search.ts';
import type { Config } from '../config.ts';

export function composeSearch(_config: Config, parts: { notes: CommittedNotes; locks: Locks; log: Log }): NoteSearch {
  const status = { ranking: 'lexical', reason: 'There is no embedding model.' } as const;
  const nothing = async () => {};
  return {
    search: async (query, sees) => (await import('../memory/search/scan.ts')).scan(parts.notes, query, sees),
    ...{ expectSearch() {}, catchUp() {}, complete: nothing, close: nothing },
    ...{ status: () => status, check: async () => status },
  };
}

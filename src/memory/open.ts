import type { Log } from '../../ports/log.ts';
import type { NoteHistory } from '../../ports/note-history.ts';
import type { NoteSearch } from '../../ports/note-search.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { type GateParts, MemoryGate } from './gate.ts';
import { MemoryReader } from './reader.ts';

export interface MemoryPorts {
  store: GateParts['store'];
  history: NoteHistory;
  search: NoteSearch;
  /** Takes in what other replicas have written. */
  level?(): Promise<void>;
  /** When their remote began to fail, in epoch milliseconds, if it still does. It starts nothing. */
  remoteFailingSince?(): number | undefined;
}

/** Memory with no model and no chat, which is all that its commands need. */
export function openMemory(
  { store, history, search }: MemoryPorts,
  { redactor, log, onNews }: { redactor: Redactor; log: Log; onNews: GateParts['onNews'] },
) {
  const gate = new MemoryGate({ store, redactor, onNews });
  const takeEdits: MemoryGate['takeEdits'] = (only) => gate.takeEdits(only);
  return {
    gate,
    history,
    search,
    reader: new MemoryReader({ notes: gate.committed, search, redactor, log, takeEdits }),
  };
}

import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { onnxEmbedder } from '../../adapters/embeddings/index.ts';
import { folderSource, hubSource } from '../../adapters/embeddings/sources.ts';
import { sqliteNoteIndex } from '../../adapters/note-index/index.ts';
import type { CommittedNotes } from '../../ports/committed-notes.ts';
import type { Embedder } from '../../ports/embedder.ts';
import type { Locks } from '../../ports/locks.ts';
import type { Log } from '../../ports/log.ts';
import type { NoteSearch } from '../../ports/note-search.ts';
import type { Config } from '../config.ts';
import { SPLITTING_VERSION } from '../memory/search/indexing.ts';
import { noteSearch } from '../memory/search/note-search.ts';

/** The user's cache folder, which all homes share. A service account or a container often has none. */
function modelCache(home: string): string {
  try {
    const shared = resolve(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'));
    accessSync(shared, constants.W_OK);
    return join(shared, 'beavers', 'models');
  } catch {
    return join(home, 'cache', 'models');
  }
}

function composeEmbedder(config: Config): Embedder | undefined {
  const { embeddings, model_folder } = config.policy.memory;
  if (!embeddings) return undefined;
  if (!model_folder) return onnxEmbedder(hubSource(config.modelHub(), modelCache(config.home)));
  return onnxEmbedder(folderSource(resolve(config.home, model_folder.replace(/^~(?=\/|$)/, homedir()))));
}

export function composeSearch(config: Config, parts: { notes: CommittedNotes; locks: Locks; log: Log }): NoteSearch {
  const index = sqliteNoteIndex(join(config.home, 'cache', 'notes.db'), SPLITTING_VERSION);
  return noteSearch({ ...parts, index, embedder: composeEmbedder(config) });
}

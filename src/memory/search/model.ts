import type { Embedder } from '../../../ports/embedder.ts';
import type { Log } from '../../../ports/log.ts';
import type { SearchStatus } from '../../../ports/note-search.ts';
import { HOUR_MS } from '../../durations.ts';
import { messageOf } from '../../text.ts';
import type { Report } from './job.ts';
import type { Meaning } from './ranking.ts';

const FIRST_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = HOUR_MS;
const TURNED_OFF = 'Embeddings are turned off. To search by meaning too, remove memory.embeddings from beavers.toml.';
const NOT_HERE = 'The embedding model is not here yet. It is fetched once memory has content, or by `beavers doctor`.';

interface Parts {
  embedder: Embedder | undefined;
  log: Log;
  report: Report;
  stop: AbortSignal;
}

export type Model = ReturnType<typeof optionalModel>;

/** The embedder as something that search can do without: installed on first need, and left alone for a while if it fails. */
export function optionalModel({ embedder, log, report, stop }: Parts) {
  let installing: Promise<string | undefined> | undefined;
  let failure: { reason: string; pauseMs: number; until: number } | undefined;
  const isPaused = () => failure !== undefined && Date.now() < failure.until;

  function noteFailure(error: unknown): undefined {
    installing = undefined;
    if (stop.aborted || isPaused()) return;
    const reason = messageOf(error);
    if (reason !== failure?.reason) log.info(`Memory search is lexical for now. ${reason}`);
    const pauseMs = failure ? Math.min(failure.pauseMs * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    failure = { reason, pauseMs, until: Date.now() + pauseMs };
  }

  /** The model's name once its files are here, or undefined if they cannot be had now. */
  async function install(): Promise<string | undefined> {
    if (!embedder || stop.aborted || isPaused()) return undefined;
    const onProgress = (done: number, total: number) => report({ stage: 'downloading', done, total });
    installing ??= embedder.install(onProgress).then(embedder.installed, noteFailure);
    return installing;
  }

  return {
    install,
    isPaused,
    installed: () => embedder?.installed(),
    /** Looks at the files again, and ends any pause. */
    reset() {
      installing = undefined;
      if (failure) failure.until = 0;
    },
    async embed(text: string): Promise<Meaning | undefined> {
      const model = await install();
      const embedding = model && (await embedder?.embed(text).catch(noteFailure));
      if (!embedding) return undefined;
      failure = undefined;
      return { ...embedding, model };
    },
    status(): SearchStatus {
      const reason = embedder ? (failure?.reason ?? (embedder.installed() ? undefined : NOT_HERE)) : TURNED_OFF;
      return reason ? { ranking: 'lexical', reason } : { ranking: 'hybrid' };
    },
  };
}

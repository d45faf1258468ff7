import { fork } from 'node:child_process';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Embedding } from '../../ports/embedder.ts';
import type { ModelFiles, Reply, Request } from './protocol.ts';

const HELPER_FILE = new URL(`embedding-helper${extname(import.meta.url)}`, import.meta.url);
const IDLE_MS = 120_000;

/** Runs the model in a process of its own, the only way to get all its memory back. It ends when idle, or stuck. */
export function forkHelper(files: ModelFiles, failure: string) {
  const child = fork(fileURLToPath(HELPER_FILE), [JSON.stringify(files)], {
    cwd: '/',
    env: {},
    execArgv: [],
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const waiting = new Map<number, PromiseWithResolvers<Embedding>>();
  const gone = Promise.withResolvers<void>();
  const idle = setTimeout(end, IDLE_MS).unref();
  let lastId = 0;
  let ended = false;

  /** Only a process that owes an answer keeps its parent alive. */
  function holdParent(hold: boolean) {
    for (const handle of [child, child.channel]) hold ? handle?.ref() : handle?.unref();
  }

  function end(): Promise<void> {
    ended = true;
    clearTimeout(idle);
    for (const call of waiting.values()) call.reject(new Error(failure));
    waiting.clear();
    child.ref();
    child.kill('SIGKILL');
    return gone.promise;
  }

  for (const event of ['exit', 'error']) {
    child.on(event, () => {
      if (!ended) void end();
      gone.resolve();
    });
  }
  child.on('message', ({ id, embedding }: Reply) => {
    if (ended) return;
    waiting.get(id)?.resolve(embedding);
    waiting.delete(id);
    idle.refresh();
    holdParent(waiting.size > 0);
  });

  return {
    end,
    hasEnded: () => ended,
    embed(text: string): Promise<Embedding> {
      const call = Promise.withResolvers<Embedding>();
      if (waiting.size === 0) idle.refresh();
      waiting.set(++lastId, call);
      holdParent(true);
      child.send({ id: lastId, text } satisfies Request, (error) => error && end());
      return call.promise;
    },
  };
}

import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Coder, CoderRun } from '../../ports/coder.ts';
import type { Replicas } from '../../ports/replicas.ts';
import type { Shelf } from '../../ports/shelf.ts';
import { noTokens } from '../coder-cli/turn.ts';
import { parseJson } from './json.ts';
import { loginPath, readIfPresent, replace } from './login.ts';

const KEY = 'ChatGPT login';

const refreshedAt = (text: string | undefined) =>
  text === undefined
    ? -1
    : Date.parse(String((parseJson(text) as { last_refresh?: unknown } | undefined)?.last_refresh)) || 0;

/** A refresh token works once, so of all replicas one at a time holds the login, and hands the newest on. */
export function withSharedLogin(
  coder: Coder,
  home: string,
  { shelf, replicas }: { shelf: Shelf; replicas: Replicas },
): Coder {
  const path = loginPath(home);

  async function exchange(): Promise<void> {
    const [theirs, ours] = [(await shelf.get(KEY))?.toString(), readIfPresent(path)];
    if (ours !== undefined && refreshedAt(ours) > refreshedAt(theirs)) await shelf.put(KEY, Buffer.from(ours));
    if (theirs === undefined || refreshedAt(theirs) <= refreshedAt(ours)) return;
    mkdirSync(dirname(path), { recursive: true });
    replace(path, theirs);
  }

  return {
    prepare: () => exchange().then(() => coder.prepare()),

    begin(assignment) {
      let started = false;
      const [begun, ended] = [Promise.withResolvers<CoderRun>(), Promise.withResolvers<void>()];
      const released = replicas
        .claim(KEY, async () => {
          await exchange();
          const run = coder.begin(assignment);
          started = true;
          begun.resolve(run);
          await ended.promise;
          await run.end().finally(exchange);
        })
        .catch((error) => {
          begun.reject(error);
          throw error;
        });
      for (const unheard of [released, begun.promise]) unheard.catch(() => {});

      const gaveUp = AbortSignal.any([
        assignment.signal,
        AbortSignal.timeout(Math.max(0, assignment.deadline - Date.now())),
      ]);

      return {
        async tell(message) {
          const waited = gaveUp.aborted ? undefined : once(gaveUp, 'abort').then(() => undefined);
          const run = await Promise.race([begun.promise, waited]);
          if (run) return run.tell(message).finally(exchange);
          return {
            report: '',
            usage: { ...noTokens(), toolCalls: 0, cost: 0 },
            unfinished: 'Another replica held the ChatGPT login all that time.',
          };
        },
        async end() {
          ended.resolve();
          // One that is still waiting for its turn ends as soon as that comes.
          if (started) await released;
        },
      };
    },
  };
}

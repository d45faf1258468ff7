import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../coder-cli/explain.ts';
import type { CoderSettings } from '../coder-cli/settings.ts';
import { quote } from '../sandboxing/quote.ts';
import { codexHome } from './config.ts';
import { parseJson } from './json.ts';
import { CODEX } from './pin.ts';

const token = z.string().min(1);
const loginFile = z.object({ tokens: z.object({ id_token: token, access_token: token, refresh_token: token }) });

export const loginPath = (home: string): string => resolve(home, 'codex', 'auth.json');
const workingCopy = (folder: string) => join(codexHome(folder), 'auth.json');
/** What the saved login held when this run last read or wrote it. On disk, so that it outlasts a crash. */
const baseline = (folder: string) => join(folder, 'saved-login.json');

/** The user's ChatGPT login. Only the holder of a run's folder may restore into it or save from it. */
export function savedLogin({ home, onSecret }: CoderSettings) {
  const path = loginPath(home);
  const loginHome = dirname(path);
  const quoted = quote(loginHome);
  const command = `mkdir -p ${quoted} && CODEX_HOME=${quoted} npx ${CODEX.package}@${CODEX.version} login`;
  const fix = `Set OPENAI_API_KEY, or log in with: ${command}`;

  /** The file's text, if it is a whole login. */
  function readValid(file: string): string | undefined {
    const text = readIfPresent(file);
    const login = loginFile.safeParse(parseJson(text));
    for (const secret of Object.values(login.data?.tokens ?? {})) onSecret(secret);
    return login.success ? text : undefined;
  }

  function read(): string {
    const text = readValid(path);
    if (!text) throw new Error(`Codex has no API key, and ${path} holds no ChatGPT login. ${fix}`);
    return text;
  }

  function saveBack(folder: string): void {
    const refreshed = readValid(workingCopy(folder));
    const known = readIfPresent(baseline(folder));
    if (!refreshed || !known || refreshed === known) return;
    // If the saved login has changed or gone, the user has logged in again or out, and that stands.
    const isUntouched = () => readIfPresent(path) === known;
    if (isUntouched() && replace(path, refreshed, isUntouched)) replace(baseline(folder), refreshed);
  }

  return {
    refused: `OpenAI no longer accepts the ChatGPT login in ${path}. ${fix}`,
    check: (): void => void read(),
    restore(folder: string): void {
      const text = read();
      replace(baseline(folder), text);
      replace(workingCopy(folder), text);
    },
    saveBack(folder: string): void {
      try {
        saveBack(folder);
      } catch (error) {
        throw new Error(
          `The refreshed ChatGPT login could not be saved: ${messageOf(error)}. Make ${loginHome} writable, and the next run will save it.`,
        );
      }
    },
  };
}

/** Atomically. `stillWanted` is asked after the slow write, just before the swap. */
export function replace(file: string, text: string, stillWanted = () => true): boolean {
  const partial = `${file}.partial`;
  rmSync(partial, { force: true });
  writeFileSync(partial, text, { mode: 0o600, flush: true });
  const wanted = stillWanted();
  if (wanted) renameSync(partial, file);
  else rmSync(partial);
  return wanted;
}

export function readIfPresent(file: string): string | undefined {
  try {
    return readFileSync(file, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

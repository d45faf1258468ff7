import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { type Policy, parsePolicy } from '../policy.ts';
import { messageOf } from '../text.ts';
import { parseEnvFile } from './env-file.ts';
import { doubtAboutName, VARIABLES, type Variables } from './variables.ts';

export interface HomeFiles {
  saved: Variables;
  policy: Policy;
  /** What makes a file unusable. That file then counts as empty. */
  faults: string[];
  /** Lines that may not do what was meant. They stop nothing. */
  doubts: string[];
}

export const withHome = (path: string) => path.replace(/^~(?=\/|$)/, homedir());
export const homeOf = (environment: Variables) => resolve(withHome(environment.BEAVERS_HOME?.trim() || '~/.beavers'));
export const envFileIn = (home: string) => join(home, '.env');
export const tomlFileIn = (home: string) => join(home, 'beavers.toml');

export function readText(file: string): string {
  if (!existsSync(file)) return '';
  try {
    return new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(readFileSync(file));
  } catch (error) {
    if (error instanceof TypeError) throw new Error(`${file} is not UTF-8 text. Save it as UTF-8.`);
    throw new Error(
      `${file} cannot be read (${(error as NodeJS.ErrnoException).code}). Make it a file that you can read.`,
    );
  }
}

/** Whole or not at all, and for its owner alone. A link is written through. */
export function writePrivately(file: string, text: string): void {
  const target = existsSync(file) ? realpathSync(file) : file;
  const draft = `${target}.${randomUUID()}`;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileSync(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    renameSync(draft, target);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`${file} cannot be written (${code}). Set BEAVERS_HOME to a folder of your own, with free space.`);
  }
}

/** Never the working folder's `.env`: `ask` runs inside other people's projects. */
export function readHomeFiles(home: string): HomeFiles {
  const faults: string[] = [];
  function attempt<Result>(read: () => Result): Result | undefined {
    try {
      return read();
    } catch (error) {
      faults.push(messageOf(error));
      return undefined;
    }
  }
  const [envFile, tomlFile] = [envFileIn(home), tomlFileIn(home)];
  const { entries, doubts } = parseEnvFile(attempt(() => readText(envFile)) ?? '');
  const toml = attempt(() => readText(tomlFile)) ?? '';
  const policy = attempt(() => parsePolicy(toml, tomlFile)) ?? parsePolicy('', tomlFile);

  const namedInToml = new Set(toml.toUpperCase().match(/\w+/g));
  for (const { name, line } of entries) {
    const doubt = !namedInToml.has(name.toUpperCase()) && doubtAboutName(name.toUpperCase());
    if (doubt) doubts.push(`line ${line}: ${doubt}`);
  }
  const saved = Object.fromEntries(entries.map(({ name, value }) => [name.toUpperCase(), value]));
  return { saved, policy, faults, doubts: doubts.map((doubt) => `${envFile}, ${doubt}`) };
}

/** An old export in a shell profile would otherwise make an edit of `.env` seem to do nothing. */
export function overridden(saved: Variables, environment: Variables): string[] {
  const plain = (value = '') => value.replaceAll('\\n', '\n').trim();
  return VARIABLES.filter((name) => saved[name] && plain(environment[name]))
    .filter((name) => plain(saved[name]) !== plain(environment[name]))
    .map(
      (name) =>
        `${name} has another value in the environment, which wins over .env. To use the saved one: unset ${name}`,
    );
}

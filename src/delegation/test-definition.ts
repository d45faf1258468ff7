import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Candidate, ChangedFile } from '../../ports/change.ts';
import type { Staging } from '../../ports/staging.ts';
import { parseManifest } from './commands.ts';

const RUNNER_FILES =
  /^((vitest|vite|jest|ava|playwright|karma)\.(config|workspace|conf)\.\w+|\.mocharc(\.\w+)?|\.taprc|\.npmrc|\.yarnrc(\.yml)?|\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|pytest\.py|sitecustomize\.py)$/;
const RUNNER_FOLDERS = /(^|\/)(\.cargo|node_modules)\//;
const INTERPRETER = /(^|\/)(sh|bash|node|tsx|ts-node|python[\d.]*|ruby)$/;
// Editing a test is ordinary, also where the command runs that one file.
const TEST_FILE = /(^|[._-])(test|spec)s?([._-].*)?\.([cm]?[jt]s|py|rb)$/;
const RUNNER_KEYS = ['jest', 'ava', 'mocha', 'tap', 'workspaces'];

const sections = (text: string | undefined, heading: RegExp) =>
  (text ?? '').split(/^(?=\[)/m).flatMap((section) => (heading.test(section) ? [section.trim()] : []));

/** The scripts that testing and installing run, and those that they name in turn. */
function scriptsInPlay(scripts: Record<string, string> = {}, command: string): Record<string, string> {
  const inPlay: Record<string, string> = {};
  const pending = [`${command} test install prepare`];
  for (const text of pending) {
    const words = text.split(/[\s"'&|;]+/);
    const named = (name: string) =>
      words.some((word) => word === name || (word.endsWith('*') && name.startsWith(word.replace(/\*+$/, ''))));
    for (const [name, script] of Object.entries(scripts)) {
      if (Object.hasOwn(inPlay, name) || !(named(name) || named(name.replace(/^(pre|post)/, '')))) continue;
      inPlay[name] = script;
      pending.push(String(script));
    }
  }
  return inPlay;
}

/** What these commands run, as opposed to what they are given to work on. */
function programsIn(commands: string[]): Set<string> {
  const programs = commands
    .flatMap((command) => String(command).split(/[&|;\n]+/))
    .map((part) => {
      const [first = '', second = ''] = part
        .trim()
        .split(/[\s"']+/)
        .filter((word) => !/^\w+=/.test(word));
      return posix.normalize(INTERPRETER.test(first) ? second : first);
    });
  return new Set(programs);
}

/** For files that hold other things too: the part that decides how tests run. */
const DECIDING_PART: Record<string, (text: string | undefined, command: string) => unknown> = {
  'package.json': (text, command) => {
    const manifest = parseManifest(text);
    return [scriptsInPlay(manifest.scripts, command), RUNNER_KEYS.map((key) => manifest[key])];
  },
  'pyproject.toml': (text) => sections(text, /^\[tool\.pytest/),
  'setup.cfg': (text) => sections(text, /^\[tool:pytest/),
  'Cargo.toml': (text) => sections(text, /^\[\[test\]\]|^\s*(test|harness|autotests|doctest) *=/m),
};

/** The changed files that decide what "the tests pass" means. With any of them changed, a pass proves nothing. */
export async function alteredTestDefinition(
  staging: Staging,
  { stage, baseCommit, commands }: Candidate,
  head: string,
  files: ChangedFile[],
): Promise<string[]> {
  const command = commands.test ?? '';
  const { scripts } = parseManifest(await staging.readText(stage, baseCommit, 'package.json'));
  const programs = programsIn([command, ...Object.values(scriptsInPlay(scripts, command))]);

  const altered: string[] = [];
  for (const { path } of files) {
    const name = posix.basename(path);
    const partOf = Object.hasOwn(DECIDING_PART, name) ? DECIDING_PART[name] : undefined;
    const [before, after] = partOf
      ? await Promise.all([baseCommit, head].map((id) => staging.readText(stage, id, path)))
      : [];
    const decides = partOf
      ? !isDeepStrictEqual(partOf(before, command), partOf(after, command))
      : RUNNER_FILES.test(name) ||
        RUNNER_FOLDERS.test(path) ||
        (programs.has('make') && /^(GNUm|[Mm])akefile$|\.mk$/.test(name)) ||
        (programs.has(path) && !TEST_FILE.test(name));
    if (decides) altered.push(path);
  }
  return altered;
}

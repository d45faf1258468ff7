import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Check } from '../../../ports/recipe.ts';
import type { Difference, Staging } from '../../../ports/staging.ts';
import { type PackageManifest, parseManifest, scriptsInPlay } from '../recipe/manifest.ts';

const SETTINGS_FILES: Record<Check['kind'] | 'any', RegExp> = {
  any: /^(\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.[cm]js|turbo\.json|nx\.json|go\.work|sitecustomize\.py)$/,
  tests:
    /^((vitest|vite|jest|ava|playwright|karma)\.([\w-]+\.)?(config|workspace|conf)\.[\w.]+|\.mocharc(\.\w+)?|mocha\.opts|\.taprc|\.?pytest\.(ini|toml)|tox\.ini|conftest\.py|pytest\.py|junit-platform\.properties)$/,
  lint: /^(eslint\.config\.\w+|\.eslint(rc.*|ignore)|biome\.jsonc?|\.oxlintrc\.json|\.?ruff\.toml|\.flake8|\.golangci\.\w+|\.?clippy\.toml)$/,
  types: /^(tsconfig.*\.json|\.?mypy\.ini|pyrightconfig\.json)$/,
  format: /^(\.prettier(rc.*|ignore)|prettier\.config\.\w+|biome\.jsonc?|\.?ruff\.toml|\.?rustfmt\.toml)$/,
};
const RUNNER_FOLDERS = /(^|\/)(\.cargo|\.mvn|node_modules)(\/|$)/;
const INTERPRETER = /(^|\/)(sh|bash|node|tsx|ts-node|python[\d.]*|ruby)$/;
// Editing a test is ordinary, also where the command runs that one file.
const TEST_FILE = /(^|[._-])(test|spec)s?([._-].*)?\.([cm]?[jt]s|py|rb)$/;
const RUNNER_KEYS = ['jest', 'ava', 'mocha', 'tap', 'workspaces', 'eslintConfig', 'eslintIgnore'];

// With `\s*`, each blank line would be read again from every one before it.
const INDENT = String.raw`[^\S\n\r\u2028\u2029]*`;
const CARGO_TESTS = new RegExp(
  String.raw`^\[\[test\]\]|^${INDENT}(test|harness|autotests|doctest|default-members) *=`,
  'm',
);

const sections = (text: string, heading: RegExp, start = /^(?=\[)/m) =>
  text.split(start).flatMap((section) => (heading.test(section) ? [section.trim()] : []));

/** The scripts that checking and installing run. */
const inPlay = ({ scripts }: PackageManifest, commands: string) =>
  scriptsInPlay(scripts, `${commands} test install prepare`);

/** What these commands run, as opposed to what they are given to work on. */
function programsIn(commands: string[]): string[] {
  return commands
    .flatMap((command) => String(command).split(/[&|;\n]+/))
    .map((part) => {
      const [first = '', ...rest] = part
        .trim()
        .split(/[\s"']+/)
        .filter((word) => !/^\w+=/.test(word));
      return INTERPRETER.test(first) ? (rest[0] ?? '') : first;
    });
}

/** For files that hold other things too: the part that decides how checks run. */
const DECIDING_PARTS: [name: RegExp, partOf: (text: string, commands: string) => unknown][] = [
  [
    /^package\.json$/,
    (text, commands) => {
      const manifest = parseManifest(text);
      return [inPlay(manifest, commands), RUNNER_KEYS.map((key) => manifest[key])];
    },
  ],
  [
    /^pnpm-workspace\.yaml$/,
    (text) => sections(text, /^(packages|scriptShell|shellEmulator|nodeOptions):/, /^(?=\w)/m),
  ],
  [
    /^(pyproject\.toml|setup\.cfg)$/,
    (text, commands) => {
      const tools = ['ruff', 'mypy', 'pyright', 'flake8', 'black'].filter((tool) => commands.includes(tool));
      const names = ['pytest', ...tools].join('|');
      return sections(
        text,
        new RegExp(`^${INDENT}(\\[${INDENT})?(tool[.:])?["']?(${names})["']?([.:\\]]| *= *\\{ *ini)|pytest11`, 'm'),
      );
    },
  ],
  [/^Cargo\.toml$/, (text) => sections(text, CARGO_TESTS).filter((section) => !section.startsWith('[[bench]]'))],
  // A new module takes its folder out of `./...`.
  [/^go\.mod$/, (text) => /^module\b/m.test(text)],
  [
    /^pom\.xml$/,
    (text) =>
      sections(
        text,
        /surefire|<(skipTests|maven\.test\.|test(Source)?Directory|module>)/,
        /(?=<plugin>|<\/plugin>|<dependency>|<properties>|<\/properties>|<modules>|<\/modules>|<build>)/,
      ),
  ],
  [/_test\.go$/, (text) => sections(text, /^func TestMain\(/, /^(?=func )/m)],
];

/** The changed files that decide what "the checks pass" means. With any of them changed, a pass proves nothing. */
export async function alteredDefinition(
  staging: Staging,
  { stage, from, to, files }: Difference,
  checks: Check[],
): Promise<string[]> {
  if (checks.length === 0) return [];
  const commands = checks.map(({ command }) => command).join('\n');
  const programs = new Set<string>();
  for (const folder of new Set(checks.map((check) => check.folder))) {
    const manifest = parseManifest(await staging.readText(stage, from, posix.join(folder, 'package.json')));
    for (const program of programsIn([commands, ...Object.values(inPlay(manifest, commands))])) {
      programs.add(program === 'make' ? program : posix.join(folder, program));
    }
  }
  const settings = [SETTINGS_FILES.any, ...checks.map(({ kind }) => SETTINGS_FILES[kind])];

  const altered: string[] = [];
  for (const { path } of files) {
    const name = posix.basename(path);
    const partOf = DECIDING_PARTS.find(([pattern]) => pattern.test(name))?.[1];
    const [before = '', after = ''] = partOf
      ? await Promise.all([from, to].map((commit) => staging.readText(stage, commit, path)))
      : [];
    const decides = partOf
      ? !isDeepStrictEqual(partOf(before, commands), partOf(after, commands))
      : settings.some((pattern) => pattern.test(name)) ||
        RUNNER_FOLDERS.test(path) ||
        (programs.has('make') && /^(GNUm|[Mm])akefile$|\.mk$/.test(name)) ||
        (programs.has(path) && !TEST_FILE.test(name));
    if (decides) altered.push(path);
  }
  return altered;
}

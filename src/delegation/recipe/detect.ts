import { posix } from 'node:path';
import { node } from './node.ts';
import { checkOf, type Detected, type Detector, type Project, SCRIPT_NAMES } from './project.ts';
import { python } from './python.ts';

// The go command passes over these folders.
const NOT_GO = /(^|\/)(testdata|vendor|[._][^/]*)\//;

/** `./...` stops at a nested module, so each has a check of its own. */
const go: Detector = async ({ files }) => {
  const inPlay = [...files].filter((file) => !NOT_GO.test(file));
  const modules = inPlay
    .filter((file) => posix.basename(file) === 'go.mod')
    .map((file) => file.slice(0, -'go.mod'.length));
  const moduleOf = (file: string) =>
    modules
      .filter((prefix) => file.startsWith(prefix))
      .sort()
      .at(-1);
  const tested = new Set(inPlay.filter((file) => file.endsWith('_test.go')).flatMap((file) => moduleOf(file) ?? []));
  if (!files.has('go.mod') && !files.has('go.work')) return undefined;
  const checks = [...tested].sort().map((prefix) => checkOf('tests', 'go test ./...', prefix.slice(0, -1) || '.'));
  return { setup: 'go mod download', refresh: '', checks };
};

const cargo: Detector = async ({ files, text }) => {
  if (!files.has('Cargo.toml')) return undefined;
  const manifest = await text('Cargo.toml');
  // Where the root is a package too, Cargo tests only that one unless it is told otherwise.
  const hasMembers = /^\[workspace\]/m.test(manifest) && !/^[ \t]*default-members *=/m.test(manifest);
  return { setup: 'cargo fetch', checks: [checkOf('tests', hasMembers ? 'cargo test --workspace' : 'cargo test')] };
};

// Only a real build fetches all that a build needs. It may fail, since the test run will say why.
const maven: Detector = async ({ files }) =>
  files.has('pom.xml') && files.values().some((file) => /(^|\/)src\/test\//.test(file))
    ? { setup: 'mvn -B -q test -DskipTests || true', refresh: '', checks: [checkOf('tests', 'mvn -B -ntp test')] }
    : undefined;

const make: Detector = async ({ text }) => {
  const makefile = (await text('GNUmakefile')) || (await text('makefile')) || (await text('Makefile'));
  const targets = [...makefile.matchAll(/^(\w[\w \t-]*):(?!=)/gm)].flatMap(([, names = '']) => names.split(/\s+/));
  const checks = SCRIPT_NAMES.flatMap(([kind, names]) => {
    const target = names.find((name) => targets.includes(name));
    return target ? [checkOf(kind, `make ${target}`)] : [];
  });
  return { checks };
};

/** The first kind of project that has tests; failing that, the first that has any check. */
export async function detect(project: Project): Promise<Detected> {
  let untested: Detected | undefined;
  for (const detector of [node, python, go, cargo, maven, make]) {
    const found = await detector(project);
    if (found?.checks.some(({ kind }) => kind === 'tests')) return found;
    if (found?.checks.length) untested ??= found;
  }
  return untested ?? { checks: [] };
}

import { node } from './node.ts';
import { checkOf, type Detected, type Detector, type Project, SCRIPT_NAMES } from './project.ts';

const python: Detector = async ({ files, text }) => {
  if (!files.values().some((file) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(file))) return undefined;
  const project = await text('pyproject.toml');
  const requirements = [...files].filter((file) => /^requirements([-_/](dev|tests?))?\.txt$/.test(file));
  const isPackage = files.has('setup.py') || /^\[(project|build-system)\]/m.test(project);
  if (!isPackage && requirements.length === 0 && !files.has('pytest.ini') && !project) return undefined;
  const groups = /^\[dependency-groups\][\s\S]*?(?=^\[\w|$(?![\s\S]))/m.exec(project)?.[0] ?? '';
  const group = ['tests', 'test', 'dev'].find((name) => new RegExp(`^${name} *=`, 'm').test(groups));
  const wanted = [...(isPackage ? ['-e ".[test,tests]"'] : []), ...requirements.map((file) => `-r ${file}`), 'pytest'];
  const pip = '~/venv/bin/pip install --quiet';
  const steps = ['python3 -m venv ~/venv', ...(group ? [`${pip} --upgrade pip`] : [])];
  const install = `${pip} ${wanted.join(' ')}${group ? ` --group ${group}` : ''}`;
  return {
    setup: [...steps, install].join(' && '),
    refresh: install,
    prelude: ['export PATH="$HOME/venv/bin:$PATH"'],
    checks: [checkOf('tests', '~/venv/bin/python -m pytest')],
  };
};

const go: Detector = async ({ files }) =>
  files.has('go.mod') && files.values().some((file) => file.endsWith('_test.go'))
    ? { setup: 'go mod download', refresh: '', checks: [checkOf('tests', 'go test ./...')] }
    : undefined;

const cargo: Detector = async ({ files }) =>
  files.has('Cargo.toml') ? { setup: 'cargo fetch', checks: [checkOf('tests', 'cargo test')] } : undefined;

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

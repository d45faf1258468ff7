import { hash } from 'node:crypto';
import { parse } from 'smol-toml';
import { checkOf, type Detector } from './project.ts';
import { word } from './shell.ts';

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;
const REQUIREMENTS = /^((dev|tests?)[-_/])?requirements([-_/](base|dev|tests?|testing))?\.txt$/;
const FOR_TESTS = ['tests', 'test', 'testing'];

function parseToml(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return {};
  }
}

const at = (table: unknown, ...path: string[]): unknown =>
  path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], table);

/** What a project keeps for its tests, or failing that for all of development. */
const chosen = (table: unknown) => [...FOR_TESTS, 'dev'].find((name) => at(table, name));

/** By name only, since pip cannot read Poetry's ranges. */
function poetryPackages(poetry: unknown): string[] {
  const group = chosen(at(poetry, 'group'));
  const wanted = group ? at(poetry, 'group', group, 'dependencies') : at(poetry, 'dev-dependencies');
  return Object.entries(wanted ?? {}).flatMap(([name, range]) =>
    ['path', 'git', 'url', 'source'].some((key) => at(range, key)) ? [] : [word(name)],
  );
}

export const python: Detector = async ({ files, text }) => {
  if (!files.values().some((file) => TEST_FILE.test(file))) return undefined;
  const requirements = [...files].filter((file) => REQUIREMENTS.test(file));
  const texts = await Promise.all(['pyproject.toml', 'setup.py', 'setup.cfg', ...requirements].map(text));
  const project = parseToml(texts[0] ?? '');
  const isPackage = files.has('setup.py') || at(project, 'project') || at(project, 'build-system');
  if (!isPackage && requirements.length === 0 && !files.has('pytest.ini') && !texts[0]) return undefined;

  const poetry = at(project, 'tool', 'poetry');
  const group = chosen(at(project, 'dependency-groups'));
  // The extras of a setup.py cannot be read, and pip passes over those that it lacks.
  const extras = chosen(at(project, 'project', 'optional-dependencies')) ?? FOR_TESTS.join(',');
  const wanted = [
    ...(isPackage && at(poetry, 'package-mode') !== false ? [`-e ".[${extras}]"`] : []),
    ...requirements.map((file) => `-r ${file}`),
    ...(group ? [`--group ${group}`] : []),
    ...poetryPackages(poetry),
    'pytest',
  ];

  // One for each project: another's pin could swap this checkout for a release, and the tests would try that.
  const name = at(project, 'project', 'name') ?? at(poetry, 'name') ?? hash('sha256', texts.join()).slice(0, 8);
  const venv = `~/venvs/${String(name).replace(/[^\w-]/g, '_')}`;
  const pip = `${venv}/bin/pip install --quiet`;
  const setup = `${pip} ${wanted.join(' ')}`;
  return {
    // Apart from the set-up, so that one from the settings has somewhere to install.
    install: `python3 -m venv ${venv}${group ? ` && ${pip} --upgrade pip` : ''}`,
    setup,
    refresh: setup,
    prelude: [`export VIRTUAL_ENV=${venv}`, 'export PATH="$VIRTUAL_ENV/bin:$PATH"'],
    checks: [checkOf('tests', `${venv}/bin/python -m pytest`)],
  };
};

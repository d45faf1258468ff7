import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { detect } from '../../src/delegation/recipe/detect.ts';
import { servicesImplied } from '../../src/delegation/recipe/service-hints.ts';
import { KNOWN_SERVICES } from '../../src/delegation/recipe/services.ts';

const project = (files) => ({ files: new Set(Object.keys(files)), text: async (path) => files[path] ?? '' });
const manifest = (scripts, rest) => JSON.stringify({ scripts, ...rest });

test.each([
  [{ 'package.json': manifest({ test: 'x' }), 'pnpm-lock.yaml': '' }, ['pnpm test']],
  [{ 'package.json': manifest({ test: 'x', typecheck: 'y' }), 'yarn.lock': '' }, ['yarn run typecheck', 'yarn test']],
  [{ 'package.json': manifest({ test: 'npm run lint && x', lint: 'y' }) }, ['npm test']],
  [{ 'package.json': manifest({ lint: 'x' }), 'go.mod': '', 'a_test.go': '' }, ['go test ./...']],
  [
    {
      'package.json': manifest({ test: 'pnpm -r test' }),
      'pnpm-lock.yaml': '',
      'pnpm-workspace.yaml': "packages: ['p/*', '!p/b']",
      'p/a/package.json': manifest({ test: 'x' }),
      'p/b/package.json': manifest({ test: 'x' }),
    },
    ['p/a: pnpm test'],
  ],
  [
    {
      'package.json': manifest({ test: 'turbo test' }, { workspaces: ['p/*'] }),
      'p/a/package.json': manifest({ test: 'x' }),
    },
    ['npm test'],
  ],
  [
    {
      'package.json': manifest({ test: 'pnpm --color -r run test', pretest: 'build' }, { workspaces: ['p/*'] }),
      'p/a/package.json': manifest({ test: 'x' }),
    },
    ['npm run pretest', 'p/a: npm test'],
  ],
  [{ 'pyproject.toml': '[project]\nname = "shop"', 'tests/test_a.py': '' }, ['~/venvs/shop/bin/python -m pytest']],
  [
    {
      'go.mod': '',
      'a_test.go': '',
      'b/go.mod': '',
      'b/c/c_test.go': '',
      'd/go.mod': '',
      'testdata/go.mod': '',
      'testdata/a_test.go': '',
    },
    ['go test ./...', 'b: go test ./...'],
  ],
  [{ 'Cargo.toml': '[package]\n[workspace]\nmembers = ["a"]' }, ['cargo test --workspace']],
  [{ 'Cargo.toml': '[workspace]\ndefault-members = ["a"]' }, ['cargo test']],
  [{ 'Cargo.toml': '' }, ['cargo test']],
  [{ 'pom.xml': '', 'src/test/java/ATest.java': '' }, ['mvn -B -ntp test']],
  [{ Makefile: 'test := 1\nlint test: build\n\tx' }, ['make lint', 'make test']],
  [{ 'package.json': '{ broken', Makefile: 'test := 1' }, []],
])('the checks of %j are %j', async (files, commands) => {
  const { checks } = await detect(project(files));
  expect(checks.map(({ folder, command }) => (folder === '.' ? command : `${folder}: ${command}`))).toEqual(commands);
});

test.each([
  [{ 'pyproject.toml': '[project.optional-dependencies]\ndev = []\ndocs = []' }, '-e ".[dev]" pytest'],
  [{ 'pyproject.toml': '[project.optional-dependencies]\ndev = []\ntesting = []' }, '-e ".[testing]" pytest'],
  [{ 'pyproject.toml': '[dependency-groups]\ndev = []\ntests = []' }, '--group tests pytest'],
  [
    { 'setup.py': '', 'dev-requirements.txt': '', 'docs/requirements.txt': '' },
    '-e ".[tests,test,testing]" -r dev-requirements.txt pytest',
  ],
  [
    {
      'pyproject.toml':
        '[build-system]\n[tool.poetry]\npackage-mode = false\ngroup.dev.dependencies = { a = "^1", b = { path = "b" } }',
    },
    "'a' pytest",
  ],
  [{ 'pyproject.toml': '[ broken' }, 'pytest'],
])('for %j, pip installs %s', async (files, wanted) => {
  const { setup } = await detect(project({ ...files, 'test_a.py': '' }));
  expect(setup.split(' --quiet ')[1]).toBe(wanted);
});

test('two Python projects never share an environment, which exists before any set-up', async () => {
  const [a, b] = await Promise.all(
    ['a', 'b'].map((pin) => detect(project({ 'requirements.txt': pin, 'test_a.py': '' }))),
  );
  expect(a.install).toMatch(/^python3 -m venv ~\/venvs\/\w+$/);
  expect(b.install).not.toBe(a.install);
});

test.each([
  [undefined, { 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, "'pnpm@8'", 'pnpm install --frozen-lockfile'],
  ['pnpm@9.1.0+sha512.1', {}, "'pnpm@9.1.0'", 'pnpm install --no-lockfile'],
  [undefined, { 'yarn.lock': '__metadata:' }, "'@yarnpkg/cli-dist@4'", 'yarn install --immutable'],
  ['yarn@4.1.0', { 'yarn.lock': '' }, "'@yarnpkg/cli-dist@4.1.0'", 'yarn install --immutable'],
  ['yarn@3.2.3', { 'yarn.lock': '', '.yarnrc.yml': 'yarnPath: y.cjs' }, "'yarn@1'", 'yarn install --immutable'],
])('with the pin %s and %j, %s runs `%s`', async (packageManager, files, tool, setup) => {
  const found = await detect(project({ ...files, 'package.json': manifest({ test: 'x' }, { packageManager }) }));
  expect(found).toMatchObject({ install: expect.stringContaining(tool), setup });
});

test.each([
  [{ 'pyproject.toml': 'dependencies = ["psycopg>=3", "redis>=5"]' }, ['postgres', 'redis']],
  [{ 'package.json': '{ "dependencies": { "pg": "8" } }' }, ['postgres']],
  [{ 'requirements.txt': 'flask\nredis\n' }, ['redis']],
  [{ 'package.json': '{ "keywords": ["pg", "redis"] }', 'README.md': 'psycopg' }, []],
])('%j hints at the services %j', async (files, services) => {
  expect(await servicesImplied(project(files))).toEqual(services);
});

function shellInNewHome() {
  const HOME = mkdtempSync(join(tmpdir(), 'beavers-recipe-'));
  onTestFinished(() => rmSync(HOME, { recursive: true }));
  return (lines, env = {}) =>
    execFileSync('bash', ['-c', lines.join('\n')], { env: { PATH: process.env.PATH, HOME, ...env }, encoding: 'utf8' });
}

test.runIf(existsSync('/usr/share/i18n/locales/en_US'))('PostgreSQL brings en_US.UTF-8 to a host that lacks it', () => {
  const { install, prelude } = KNOWN_SERVICES.postgres;
  const shell = shellInNewHome();
  shell([...prelude, install]);
  expect(shell([...prelude, 'LC_ALL=en_US.UTF-8 locale charmap'])).toBe('UTF-8\n');
});

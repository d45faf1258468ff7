import { expect, test } from 'vitest';
import { briefFor } from '../../src/delegation/brief.ts';
import { checkAgainstOrder } from '../../src/delegation/gates/order-check.ts';
import { alteredDefinition } from '../../src/delegation/gates/test-definition.ts';
import { testsSkippedIn } from '../../src/delegation/gates/test-output.ts';
import { activeMarkup } from '../../src/delegation/order/issue-markup.ts';
import { pullRequestText } from '../../src/delegation/publishing/page-text.ts';
import { fillTemplate } from '../../src/delegation/publishing/template.ts';
import { detect } from '../../src/delegation/recipe/detect.ts';
import { scriptsInPlay } from '../../src/delegation/recipe/manifest.ts';

// A pattern that is worse than linear does not end on this much.
const MANY = 2_000_000;
const TOO_DEEP = 'Markdown that nests more than 10 deep';

const project = (files) => ({ files: new Set(Object.keys(files)), text: async (path) => files[path] ?? '' });

test.each([
  ['quotes', (depth) => `${'>'.repeat(depth)} @someone`],
  ['lists', (depth) => `${'- '.repeat(depth)}@someone`],
  ['emphasis', (depth) => `${'**'.repeat(depth)}a @someone${'**'.repeat(depth)}`],
])('%s are read to ten deep, and refused past that', (_, nested) => {
  expect([10, 11, 6000].map((depth) => activeMarkup('Title', nested(depth)))).toEqual([
    'an @mention',
    TOO_DEEP,
    TOO_DEEP,
  ]);
  expect(fillTemplate(`# Summary\n\n${nested(10)}`, 'Task')).toBe(`# Summary\n\nTask\n\n${nested(10)}`);
  expect(fillTemplate(`# Summary\n\n${nested(4900)}`, 'Task')).toBe('Task');
});

test('marks in a code block are not nesting', () => {
  expect(activeMarkup('Title', `\`\`\`\n${'>'.repeat(100)}\n\`\`\``)).toBeUndefined();
});

test('a summary is found after terminal codes that never end', () => {
  expect(testsSkippedIn(`${'\x1b]'.repeat(MANY)}\n# skipped 3\n`)).toBe(3);
});

test('a guide that is too long for the brief is only named', async () => {
  const staging = { files: async () => new Map([['AGENTS.md', '']]), readText: async () => '\x1b]'.repeat(MANY) };
  const target = { folder: 'a', repository: { name: 'a' }, item: { task: 'Task' } };
  const checkouts = [{ target, recipe: { checks: [], services: [] } }];
  const brief = await briefFor(staging, { summary: 'A', stopAt: 'B' }, { checkouts, home: 'a', unready: new Map() });
  expect(brief).toContain('AGENTS.md');
  expect(brief.length).toBeLessThan(2000);
});

test.each([
  ['pyproject.toml', '[project]', ' [ tool.pytest.ini_options ]'],
  ['Cargo.toml', '[lib]', '\ttest = false'],
])('a setting in %s is found among blank lines', async (path, start, setting) => {
  const altered = (end) => {
    const texts = { before: '', after: `${start}${'\n'.repeat(MANY)}#${end}` };
    const staging = { readText: async (_, commit, file) => (file === path ? texts[commit] : undefined) };
    const difference = { stage: '', from: 'before', to: 'after', files: [{ path }] };
    return alteredDefinition(staging, difference, [{ kind: 'tests', command: 'check', folder: '.' }]);
  };
  expect([await altered(''), await altered(`\n${setting}`)]).toEqual([[], [path]]);
});

test('a Cargo workspace is found among blank lines', async () => {
  const { checks } = await detect(project({ 'Cargo.toml': `[workspace]${'\n'.repeat(MANY)}#` }));
  expect(checks[0].command).toBe('cargo test --workspace');
});

test('scripts are followed through hooks, wildcards and a long chain', () => {
  const scripts = { test: 'run-s unit:*', pretest: 'a', 'unit:a': 'b', 'postunit:a': 'c', other: 'd' };
  expect(scriptsInPlay(scripts, 'npm test')).toEqual({ ...scripts, other: undefined });
  const chain = (mark) =>
    Object.fromEntries(Array.from({ length: 100_000 }, (_, n) => [`s${n}.`, `s${n + 1}.${mark}`]));
  for (const mark of ['', '*']) expect(Object.keys(scriptsInPlay(chain(mark), 's0.'))).toHaveLength(100_000);
  expect(scriptsInPlay({ a: 'b' }, `${'*'.repeat(MANY)}a*`)).toEqual({});
});

test('a path that no file system takes is refused', async () => {
  const commit = { id: 'new', parents: ['old'], bytes: 1, touched: [{ path: 'a'.repeat(4097), bytes: 1 }] };
  const candidate = { target: { branch: 'b', item: {} }, start: 'old', refs: { 'refs/heads/b': 'new' } };
  expect(await checkAgainstOrder({ staging: { commits: async () => [commit] } }, candidate)).toEqual([
    "A file's path is over 4096 characters.",
  ]);
});

test('a project with a shrinkwrap is installed from it', async () => {
  const files = { 'package.json': '{"scripts":{"test":"x"}}', 'npm-shrinkwrap.json': '' };
  expect((await detect(project(files))).setup).toMatch(/^npm ci /);
});

test("in a pull request, a file's or a requester's name closes no issue and links to nothing", () => {
  const commit = { checks: [], skipped: 0, altered: ['closes #7 GH-8 www.example.com/conftest.py'], testChanges: [] };
  const target = { title: 'Title', base: 'main', item: { task: 'Task' } };
  const credits = { requester: 'https://example.com' };
  const { body } = pullRequestText({ order: {} }, { target, commit, credits }, { head: 'abc', template: '' });
  expect(body).not.toMatch(/#7|GH-8|www\.|:\/\//);
  expect(body.replace(/[\u2060\\]/g, '')).toContain(commit.altered[0]);
});

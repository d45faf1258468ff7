import { expect, test } from 'vitest';
import { CitationChecker } from '../../src/conversation/citations.ts';
import { parseMarkdown } from '../../src/conversation/markdown.ts';
import { Evidence } from '../../src/reading/evidence.ts';
import { fc } from '../support/properties.ts';

const [ONE, TWO] = ['a', 'b'].map((digit) => digit.repeat(40));
const hosted = (name) => ({ kind: 'hosted', name, webUrl: `https://github.com/${name}`, defaultBranch: 'main' });
const API = 'https://github.com/acme/api';

const evidence = new Evidence();
const saw = (repo, commit, path) => evidence.sawLines({ repository: hosted(repo), commit }, path, 10, 20);
for (const path of [
  'src/a.ts',
  'src/twice.ts',
  'shared.ts',
  'README.md',
  'app/[id]/my page.tsx',
  'pkg/__init__.py',
  'Makefile',
  '[id]/(auth)/+page.tsx',
])
  saw('acme/api', ONE, path);
saw('acme/api', TWO, 'src/twice.ts');
saw('acme/web', TWO, 'shared.ts');
evidence.sawUrlsIn(`Merged in ${API}/pull/5. Also https://example.com/echo`, 'https://example.com/echo');

const spans = (markdown, seen = evidence.seen) =>
  parseMarkdown(markdown, new CitationChecker(seen)).flatMap((block) => block.spans ?? []);
const links = (markdown, seen) => spans(markdown, seen).flatMap(({ url }) => url ?? []);

test.each([
  ['`src/a.ts:12-15`', `${API}/blob/${ONE}/src/a.ts#L12-L15`],
  ['(see ./src/a.ts:12).', `${API}/blob/${ONE}/src/a.ts#L12`],
  ['**src/a.ts:12**', `${API}/blob/${ONE}/src/a.ts#L12`],
  ['[here](src/a.ts#L12-L13)', `${API}/blob/${ONE}/src/a.ts#L12-L13`],
  [`${API}/blob/main/src/a.ts#L12`, `${API}/blob/${ONE}/src/a.ts#L12`],
  ['| where |\n|---|\n| `src/a.ts:12` |', `${API}/blob/${ONE}/src/a.ts#L12`],
  ['`src/twice.ts@bbbbbbbb:12`', `${API}/blob/${TWO}/src/twice.ts#L12`],
  ['`acme/api@bbbbbbbb src/twice.ts:12`', `${API}/blob/${TWO}/src/twice.ts#L12`],
  ['`acme/web/shared.ts:12`', `https://github.com/acme/web/blob/${TWO}/shared.ts#L12`],
  ['api:shared.ts:12', `${API}/blob/${ONE}/shared.ts#L12`],
  ['`README.md:12`', `${API}/blob/${ONE}/README.md?plain=1#L12`],
  ['in pkg/__init__.py:12', `${API}/blob/${ONE}/pkg/__init__.py#L12`],
  ['([id]/(auth)/+page.tsx:12)', `${API}/blob/${ONE}/%5Bid%5D/(auth)/%2Bpage.tsx#L12`],
  ['`Makefile:12`', `${API}/blob/${ONE}/Makefile#L12`],
  ['`pkg/__init__.py:12`', `${API}/blob/${ONE}/pkg/__init__.py#L12`],
  ['`app/[id]/my page.tsx:12`', `${API}/blob/${ONE}/app/%5Bid%5D/my%20page.tsx#L12`],
  [`[the fix](${API}/pull/5)`, `${API}/pull/5`],
])('%s is linked', (markdown, url) => {
  expect(links(markdown)).toEqual([url]);
});

test.each([
  'src/a.ts:9-12',
  '`src/a.ts:15-12`',
  '`lib/a.ts:12`',
  '`a.ts:12`',
  'routes/+src/a.ts:12',
  '`Dockerfile:12`',
  '`src/twice.ts:12`',
  '`shared.ts:12`',
  '`acme/web/src/a.ts:12`',
  `[src/a.ts:12](${API}/blob/${ONE}/src/a.ts#L99)`,
  `${API}/blob/${TWO}/src/a.ts#L12`,
  `https://example.com/acme/api/blob/${ONE}/src/a.ts#L12`,
])('%s is marked, and not linked', (markdown) => {
  expect([links(markdown), spans(markdown).at(-1).text + spans(markdown).at(-2).text]).toEqual([
    [],
    expect.stringContaining('(not verified)'),
  ]);
});

test.each([
  'localhost:3000 at 10:30, or example.com:8080, redis.host:6379',
  `${API}/pull/6`,
  'https://example.com/echo',
])('%s stays as it is', (text) => {
  expect([
    links(text),
    spans(text)
      .map((span) => span.text)
      .join(''),
  ]).toEqual([[], text]);
});

test('each of several ranges is checked by itself', () => {
  expect(links('`src/a.ts:10-12,19-25,15`')).toEqual(
    ['L10-L12', 'L15'].map((lines) => `${API}/blob/${ONE}/src/a.ts#${lines}`),
  );
});

test('a range is linked exactly when every line of it was read', () => {
  const range = fc.tuple(fc.integer({ min: 1, max: 30 }), fc.nat(8)).map(([start, length]) => [start, start + length]);
  return fc.assert(
    fc.property(fc.array(range, { maxLength: 8 }), range, (read, [start, end]) => {
      const seen = new Evidence();
      for (const lines of read) seen.sawLines({ repository: hosted('acme/api'), commit: ONE }, 'a.ts', ...lines);
      const whole = Array.from({ length: end - start + 1 }, (_, index) => start + index).every((line) =>
        read.some(([from, to]) => from <= line && line <= to),
      );
      expect(links(`a.ts:${start}-${end}`, new Evidence(seen.seen).seen)).toHaveLength(whole ? 1 : 0);
    }),
  );
});

import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openNotes } from '../../adapters/git/notes/index.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { renderCore } from '../../src/memory/core.ts';
import { MemoryGate } from '../../src/memory/gate.ts';
import { contentOf } from '../../src/memory/markdown.ts';
import { asksOfMemory } from '../../src/memory/requests.ts';
import { revertLines } from '../../src/memory/revert.ts';
import { reachOf } from '../../src/memory/scopes.ts';
import { Catalog } from '../../src/reading/catalog.ts';
import { Redactor } from '../../src/secrets/redactor.ts';
import { gitIn } from '../../standins/sample-repository.ts';
import { ROOT } from '../support/beavers.ts';
import { fc } from '../support/properties.ts';

async function openGate() {
  const home = mkdtempSync(join(tmpdir(), 'beavers-gate-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const folder = join(home, 'memory');
  const { store } = await openNotes({
    folder,
    starter: join(ROOT, 'memory'),
    locks: sqliteLocks(join(home, 'locks')),
    surfaces: ['test'],
  });
  const gate = new MemoryGate({ store, redactor: new Redactor(), onNews: async () => {} });
  const rewrite = (path, change) =>
    gate.write({
      paths: [path],
      source: 'A test.',
      plan: async ({ read }) => new Map([[path, change(await read(path))]]),
    });
  return { folder, rewrite };
}

const word = fc.stringMatching(/^[a-zé当]{1,6}$/);

test('core memory is the longest prefix of whole lines that fits, and scaffolds cost nothing', () => {
  const text = fc.array(fc.string({ unit: 'grapheme' })).map((lines) => lines.join('\n'));
  const files = fc.array(fc.record({ path: fc.constant('a.md'), text }));
  return fc.assert(
    fc.property(files, fc.nat(400), (given, budget) => {
      const rendered = renderCore(given, budget);
      const everything = renderCore(given, Number.POSITIVE_INFINITY).text;
      expect(Buffer.byteLength(rendered.text)).toBeLessThanOrEqual(budget);
      expect(rendered.text === '' || `${everything}\n`.startsWith(`${rendered.text}\n`)).toBe(true);
      expect(rendered.whole).toBe(Buffer.byteLength(everything) < budget || everything === '');
      const scaffold = { path: 'b.md', text: '\ufeff---\r\ntitle: B\r\n---\r\n<!--\r\nFill me in.\r\n-->\r\n' };
      expect(renderCore([scaffold, ...given], budget)).toEqual(rendered);
    }),
  );
});

test.each([
  ['Use `<!-- x -->` here', 'Use `<!-- x -->` here'],
  ['```html\n<!-- kept -->\n```\n<!-- gone -->', '```html\n<!-- kept -->\n```\n'],
  ['<!-- `a` -->b', 'b'],
  ['---\nProse between rules\n---\nMore', '---\nProse between rules\n---\nMore'],
  ['---\n---\nBody', 'Body'],
])('the content of %j is %j', (saved, content) => expect(contentOf(saved)).toBe(content));

test('a file is within reach exactly when its scope is, however its path is written', () => {
  const all = new Catalog({
    hosted: ['acme/api', 'acme/vault', 'tools/*'],
    folders: [{ name: 'acme' }, { name: 'site' }],
  });
  const scopes = {
    'notes/channels': ({ shared }) => shared,
    'channels/C1': ({ place }) => place === 'C1',
    'channels/C12': ({ place }) => place === 'C12',
    'people/U1': ({ person }) => person === 'U1',
    'people/C1': () => false,
    schedules: () => false,
    'repos/acme/gone-1': ({ shared, repos }) => shared && repos.includes('acme'),
    ...Object.fromEntries(
      ['acme/api', 'acme/vault', 'tools/cli', 'site'].map((repo) => [
        `repos/${repo}`,
        ({ shared, repos }) => shared && repos.includes(repo),
      ]),
    ),
  };
  const standpoint = fc.record({
    place: fc.constantFrom('C1', 'C12', 'D1'),
    person: fc.constantFrom(undefined, 'U1', 'U12'),
    shared: fc.boolean(),
    repos: fc.subarray(['acme/api', 'acme/vault', 'tools/cli', 'site', 'acme']),
  });
  const tail = fc.array(fc.constantFrom('notes', 'channels', 'people', 'C1', 'U1', 'core', '当'), { maxLength: 3 });
  const path = fc
    .constantFrom(...Object.keys(scopes))
    .chain((scope) =>
      tail.chain((parts) =>
        fc.tuple(
          fc.constant(scope),
          fc.mixedCase(fc.constant(`${[scope, ...(scope === 'schedules' ? ['a'] : []), ...parts].join('/')}.md`)),
        ),
      ),
    );
  return fc.assert(
    fc.property(standpoint, path, (where, [scope, written]) => {
      const reach = reachOf({ ...where, repositories: all.narrowedTo(where.repos), allRepositories: all });
      expect(reach.includes(written)).toBe(scopes[scope](where));
    }),
    { numRuns: 3000 },
  );
});

test('a rewrite of whitespace and comments touches no disk and makes no commit, and any other does', async () => {
  const { folder, rewrite } = await openGate();
  const gap = fc.constantFrom(' ', '\n', '\r\n\r\n', '\t ', ' <!-- aside --> ', '\n<!--\nA `scaffold`.\n-->\n');
  const state = () => [gitIn(folder, 'rev-parse', 'HEAD'), statSync(join(folder, 'a.md')).ctimeMs];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(word, gap, gap), { minLength: 1 }), async (parts) => {
      const [one, other] = [1, 2].map((index) => parts.map((part) => part[0] + part[index]).join(''));
      await rewrite('a.md', () => one);
      const before = state();
      expect((await rewrite('a.md', () => `\ufeff ${other}`)).commit).toBeUndefined();
      expect(state()).toEqual(before);
      expect((await rewrite('a.md', () => `${other} more`)).commit).toBe(gitIn(folder, 'rev-parse', 'HEAD'));
    }),
    { numRuns: 25 },
  );
});

test.each(['an edit on disk', 'a commit with git'])(
  'a write that %s makes stale is redone on top of it',
  async (how) => {
    const { folder, rewrite } = await openGate();
    await rewrite('a.md', () => 'First.\n');
    let interrupted = false;
    await rewrite('a.md', (text) => {
      if (!interrupted) writeFileSync(join(folder, 'a.md'), `${text}By hand.\n`);
      if (!interrupted && how.includes('git')) gitIn(folder, 'commit', '-am', 'By hand');
      interrupted = true;
      return `${text}Second.\n`;
    });
    expect(readFileSync(join(folder, 'a.md'), 'utf8')).toBe('First.\nBy hand.\nSecond.\n');
    expect(gitIn(folder, 'status', '--porcelain')).toBe('');
  },
);

test('undoing one edit of a list keeps every later one, and undoing it again changes nothing', () => {
  const fate = fc.constantFrom('stays', 'added', 'removed', 'added later', 'removed later');
  const IN = {
    before: ['stays', 'removed', 'removed later'],
    after: ['stays', 'added', 'removed later'],
    current: ['stays', 'added', 'added later'],
    undone: ['stays', 'removed', 'added later'],
  };
  return fc.assert(
    fc.property(fc.array(fate), (fates) => {
      const [before, after, current, undone] = Object.values(IN).map((kept) =>
        fates.flatMap((each, index) => (kept.includes(each) ? `- Fact ${index}\n` : [])).join(''),
      );
      const result = revertLines(before, after, current);
      expect(result.split('\n').sort()).toEqual(undone.split('\n').sort());
      expect(revertLines(before, after, result)).toBe(result);
    }),
  );
});

test.each([
  ['Remember: we use tabs', true],
  ['Thanks! Also, please remember that we use tabs.', true],
  ['Can you remember that we use tabs?', true],
  ["Don't forget we use tabs", true],
  ['forget what I said about tabs', true],
  ['Remember when the queue broke?', false],
  ['What do you remember about tabs?', false],
  ['Forget it, show me the tests', false],
])('%j asks something of memory: %s', (text, asks) => expect(asksOfMemory(text)).toBe(asks));

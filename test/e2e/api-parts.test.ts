import { marked } from 'marked';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pruneApi, sqlApiCalls, sqlApiEvents, sqlTokens } from '../../adapters/sql/api.ts';
import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { openSqlite } from '../../adapters/sql/sqlite.ts';
import { toMarkdown } from '../../src/api/markdown.ts';
import { placeholders } from '../../src/api/placeholders.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';
import { fc } from '../support/properties.ts';

const CHECKED = 'https://github.com/acme/shop/blob/1/a%20(b).ts#L1';
const PIECES = [
  '\n',
  '\n\n',
  ' ',
  '    ',
  '\t',
  '`',
  '``',
  '```',
  '~~~',
  '*',
  '_',
  '\\',
  '!',
  '[a]',
  '(x)',
  ': x',
  '|',
  '-',
];
const BAITS = ['<img src=x>', '![a](http://e.com)', 'http://e.com', 'www', '.e.com', 'a@e.com', '<!--', 'word'];
const text = fc.array(fc.constantFrom(...PIECES, ...BAITS), { maxLength: 6 }).map((pieces) => pieces.join(''));
const flag = fc.boolean();
const span = fc.record(
  { text, bold: flag, italic: flag, strike: flag, code: flag, url: fc.constant(CHECKED) },
  { requiredKeys: ['text'] },
);
const block = fc.oneof(
  fc.record({ kind: fc.constantFrom('text', 'quote'), spans: fc.array(span, { maxLength: 5 }) }),
  fc.record({ kind: fc.constant('code'), text }),
);

test('whatever a message says, its Markdown has no image, no HTML and no link but the checked ones', () =>
  fc.assert(
    fc.property(fc.array(block, { maxLength: 3 }), (blocks) => {
      marked.walkTokens(marked.lexer(toMarkdown(blocks)), (token) => {
        expect(['image', 'html', 'def']).not.toContain(token.type);
        if (token.type === 'link') expect(decodeURIComponent(token.href)).toBe(decodeURIComponent(CHECKED));
      });
    }),
    { numRuns: 3000 },
  ));

test('ordinary words stay readable as Markdown', () => {
  const spans = [{ text: 'Set ' }, { text: 'max_age ', bold: true }, { text: 'in ' }, { text: 'a.ts:1', url: CHECKED }];
  expect(toMarkdown([{ kind: 'text', spans }])).toBe(
    'Set **max_age** in [a.ts:1](https://github.com/acme/shop/blob/1/a%20%28b%29.ts#L1)',
  );
});

test('a draft is written in paced pieces, and none after its message', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const drafts = [];
  const add = async (_, event) => event.type === 'draft' && drafts.push(event);
  const open = placeholders({ begin: async () => {}, add }, console);
  for (let words = 1; words <= 100; words++) {
    await open.update({}, 'key', { steps: [], draft: 'word '.repeat(words) });
    await vi.advanceTimersByTimeAsync(10);
  }
  await open.close('key');
  await vi.runAllTimersAsync();
  expect(drafts.map(({ text, replace }) => [text.length / 5, replace])).toEqual([
    [1, true],
    [39, false],
    [40, false],
  ]);
});

const newDatabase = usePostgres();
const DATABASES = {
  SQLite: async () => openSqlite(':memory:'),
  async PostgreSQL() {
    const { db } = await openPostgres((await newDatabase()).url, { clock: Date, log: { warn() {} }, onLost() {} });
    return db;
  },
};

test.each(hasPostgres ? ['SQLite', 'PostgreSQL'] : ['SQLite'])(
  'in %s, events are numbered once each, and old rows go: conversations whole, and no working token',
  async (kind) => {
    const db = await DATABASES[kind]();
    let now = 100;
    const [events, calls, tokens] = [sqlApiEvents(db, { now: () => now }), sqlApiCalls(db), sqlTokens(db)];
    const event = { type: 'end', request: 'r', status: 'answered' };
    await Promise.all([...'abcdabcd'].map((key) => events.append('live', key, event)));
    await events.append('old', 'a', event);
    now = 300;
    await events.append('live', 'e', event);
    for (const at of [100, 300]) await calls.add({ token: 't', tool: 'x', input: '{}', ok: true, ms: 1, at });
    for (const [name, expiresAt] of [['expired', 150], ['for-ever'], ['working', 400]])
      await tokens.add({ id: name, name, scopes: ['read'], createdAt: 1, expiresAt });

    await pruneApi(db, 200);
    expect((await events.after('live', 0)).map(({ id }) => id)).toEqual([1, 2, 3, 4, 5]);
    expect([await events.idOf('old'), await events.countRequests('live')]).toEqual([0, 0]);
    expect([await calls.latest(9), await calls.countSince('t', 0)]).toMatchObject([[{ at: 300 }], 1]);
    expect((await tokens.list()).map(({ name }) => name)).toEqual(['for-ever', 'working']);
  },
);

import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import { call, fakeToken, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';
import { writeMemory } from '../support/memory.ts';
import { clientOf, failureOf, tokenFor } from './api-client.ts';

const FILE = { repo: REPO, path: 'src/shipping.js' };

test.each([
  ['2025', {}],
  ['2026', { versionNegotiation: { mode: { pin: '2026-07-28' } } }],
])('an editor of the %s protocol reads and asks, and each call is on record', async (_, options) => {
  const t = await setUp(scripted({ front: [call('read_file', FILE), { text: 'See `src/shipping.js:1`.' }] }));
  const { client, names, use } = await (await tokenFor(t, await t.serve(), 'editor')).editor(options);
  const agents = JSON.parse((await t.cli(['tool', '--list'])).stdout).map(({ name }) => name);
  const others = ['read_slack', 'propose_memory', 'schedule', 'delegate'];
  expect(await names()).toEqual([...agents.filter((name) => !others.includes(name)), 'ask']);
  expect((await client.listTools()).tools.every(({ annotations }) => annotations.readOnlyHint)).toBe(true);

  const asTheAgentSees = (await t.cli(['tool', 'read_file', JSON.stringify(FILE)])).stdout;
  expect(`${(await use('read_file', FILE)).text}\n`).toBe(asTheAgentSees);
  expect(await use('read_file', { repo: fakeToken() })).toEqual({ ok: false, text: expect.stringContaining('path') });
  expect((await use('delegate', {})).ok).toBe(false);

  const steps = [];
  const { text } = await use(
    'ask',
    { question: 'About walruses' },
    { onprogress: ({ message }) => steps.push(message) },
  );
  expect(text).toMatch(/\/blob\/[\da-f]{40}\/src\/shipping\.js#L1\)/);
  expect(steps).toContain('On it');
  await use('ask', { question: 'And?', conversation: /Conversation: (\S+)/.exec(text)[1] });
  expect(t.requestsBy('front').at(-1).messages[0].text).toContain('About walruses');

  const { stdout } = await t.cli(['token', 'log', 'editor', '--json']);
  expect(JSON.parse(stdout).map(({ tool, ok }) => `${tool} ${ok}`)).toEqual([
    ...['read_file true', 'read_file false', 'delegate false', 'ask true', 'ask true'],
  ]);
  expect(stdout).not.toContain(fakeToken());
});

test('a token reaches only its repositories and their memory, and no credential of ours', async () => {
  const t = await setUp(scripted({}), { env: { BEAVERS_REPOS: `${REPO},acme/vault` } });
  t.addRepository('acme/vault', { ...SHOP, 'keys.txt': `walrus ${t.environment.SLACK_BOT_TOKEN}` });
  const server = await t.serve();
  writeMemory(t, {
    'notes/all.md': 'The walrus-team',
    'repos/acme/shop/notes.md': 'The walrus-shop',
    'repos/acme/vault/notes.md': 'The walrus-vault',
    [`people/${t.owner}/core.md`]: 'The walrus-owner',
  });
  const keys = { repo: 'acme/vault', path: 'keys.txt' };
  const wide = await (await tokenFor(t, server, 'wide', '--scope', 'read')).editor();
  expect((await wide.use('read_file', keys)).text).toContain('walrus [redacted]');
  expect(await wide.names()).not.toContain('ask');
  expect((await wide.use('ask', { question: 'Hi' })).ok).toBe(false);
  expect(await (await (await tokenFor(t, server, 'asker', '--scope', 'ask')).editor()).names()).toEqual(['ask']);

  const token = await tokenFor(t, server, 'narrow', '--repos', 'shop');
  const narrow = await token.editor();
  expect(await narrow.use('read_file', keys)).toEqual({ ok: false, text: expect.stringContaining('not a repository') });
  expect((await narrow.use('search_code', { query: 'walrus' })).text).not.toContain('keys.txt');
  const found = (await narrow.use('search_memory', { query: 'walrus' })).text;
  expect(found.match(/walrus-\w+/g).sort()).toEqual(['walrus-shop', 'walrus-team']);

  t.model.setScript(scripted({ front: [call('read_file', keys), call('search_memory', { query: 'walrus' })] }));
  await token.ask('Read the keys');
  const [read, remembered] = toolResults(t.requestsBy('front').at(-1));
  expect(read).toContain('not a repository');
  expect(remembered.match(/walrus-\w+/g).sort()).toEqual(['walrus-shop', 'walrus-team']);
});

test('a server keeps nothing of an editor, takes no batch, and ends a question whose token is revoked', async () => {
  const t = await setUp(scripted({ front: [() => latch().promise] }));
  const first = await t.serve();
  const { secret } = await tokenFor(t, first, 'editor');
  const { use } = await clientOf(first, secret).editor();
  await first.kill();
  const api = clientOf(await t.serve({ PORT: new URL(first.healthUrl).port }), secret);
  expect((await use('read_file', FILE)).ok).toBe(true);
  expect(await failureOf(api.send('/mcp', { method: 'POST', body: '[]' }))).toMatch(/^400 .*batch/);

  const asking = use('ask', { question: 'Slowly' });
  await expect.poll(() => t.requestsBy('front').length).toBe(1);
  await t.cli(['token', 'revoke', 'editor']);
  expect(await asking).toEqual({ ok: false, text: expect.stringContaining('revoked') });
  await expect(use('read_file', FILE)).rejects.toThrow();
});

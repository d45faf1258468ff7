import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { openPostgres } from '../../adapters/sql/postgres/index.ts';
import { startChatGpt } from '../../standins/chatgpt.ts';
import { useCachedCoders } from '../support/coders.ts';
import { hasPostgres, usePostgres } from '../support/postgres.ts';
import { bash, CODEX, never, processesOf, setUp, turns } from './harness.ts';

const createDatabase = usePostgres();

async function loggedIn(script, { expired = true, ...settings } = {}) {
  const world = await setUp(CODEX, script, settings);
  const chatGpt = await startChatGpt(world.model);
  onTestFinished(() => chatGpt.close());
  vi.stubEnv('CODEX_REFRESH_TOKEN_URL_OVERRIDE', chatGpt.tokenUrl);
  world.settings.model = { name: CODEX.name, baseUrl: chatGpt.baseUrl };
  const file = join(world.home, 'codex/auth.json');
  mkdirSync(join(world.home, 'codex'));
  writeFileSync(file, chatGpt.logIn({ expired }), { mode: 0o644 });
  return {
    ...world,
    chatGpt,
    file,
    saved: () => JSON.parse(readFileSync(file, 'utf8')).tokens,
    modelCalled: () => expect.poll(() => world.model.requests.length).toBe(1),
  };
}

test('saves a refreshed login privately, and names every token as a secret', async () => {
  const { begin, chatGpt, file, saved, secrets, model, home, otherTraffic } = await loggedIn(turns(bash('true')));
  const run = begin();
  expect(await run.tell('Go.')).toMatchObject({ report: 'Done.', unfinished: undefined });
  expect(saved()).toMatchObject(chatGpt.issued[1]);

  chatGpt.revokeAccessTokens();
  expect(await run.tell('Again.')).toMatchObject({ report: 'Done.', unfinished: undefined });
  await run.end();
  expect(chatGpt.refreshes).toEqual(['granted', 'granted']);
  expect(saved()).toMatchObject(chatGpt.issued[2]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(readdirSync(join(home, 'codex'))).toEqual(['auth.json']);
  expect(secrets).toEqual(new Set(chatGpt.issued.flatMap(Object.values)));
  expect(model.requests.map(({ tools }) => tools)).toEqual([['bash'], ['bash'], ['bash']]);
  expect(otherTraffic).toEqual([]);
});

test('two runs at once take turns, and neither uses a spent token', async () => {
  const { begin, chatGpt, saved } = await loggedIn(() => {
    chatGpt.revokeAccessTokens();
    return { text: 'Done.' };
  });
  const work = (run) => run.tell('Go.').finally(() => run.end());
  const replies = await Promise.all([work(begin()), work(begin())]);
  expect(replies).toMatchObject([{ unfinished: undefined }, { unfinished: undefined }]);
  expect(chatGpt.refreshes).toEqual(['granted', 'granted']);
  expect(saved()).toMatchObject(chatGpt.issued[2]);
});

test.runIf(hasPostgres)('so do two replicas, of which only one was logged in', async () => {
  const { chatGpt, settings, folder } = await loggedIn(() => {
    chatGpt.revokeAccessTokens();
    return { text: 'Done.' };
  });
  const { url } = await createDatabase();
  const other = join(folder, 'other');
  useCachedCoders(other);
  const coders = [];
  for (const home of [settings.home, other]) {
    const shared = await openPostgres(url, { clock: Date, log: { warn() {} }, onLost() {} });
    coders.push(CODEX.make({ ...settings, home, locks: sqliteLocks(join(home, 'locks')) }, shared));
    await coders.at(-1).prepare();
  }
  const shell = { description: 'A shell.', run: async () => '' };
  const work = (coder) => {
    const run = coder.begin({
      instructions: 'Work.',
      shell,
      deadline: Date.now() + 80_000,
      emit() {},
      signal: new AbortController().signal,
    });
    return run.tell('Go.').finally(() => run.end());
  };
  expect(await Promise.all(coders.map(work))).toMatchObject([{ unfinished: undefined }, { unfinished: undefined }]);
  expect(chatGpt.refreshes).toEqual(['granted', 'granted']);
});

test('waiting for the login ends at the deadline, on the signal, or with the run', async () => {
  const { begin, beginElsewhere, model, modelCalled, runFolders } = await loggedIn(never);
  beginElsewhere();
  await modelCalled();
  const ended = begin();
  const replies = await Promise.all([
    begin({ deadline: Date.now() + 200 }).tell('Go.'),
    begin({ signal: AbortSignal.timeout(200) }).tell('Go.'),
    ended.tell('Go.'),
    setTimeout(200).then(() => ended.end()),
  ]);
  const reasons = replies.slice(0, 3).map(({ unfinished }) => unfinished);
  expect(reasons).toEqual([expect.stringContaining('time limit'), 'It was stopped.', 'It was stopped.']);
  expect([model.requests.length, runFolders().length]).toEqual([1, 1]);
});

test('saves it after a failed run', async () => {
  const { begin, chatGpt, saved } = await loggedIn(() => ({ status: 400 }));
  expect((await begin().tell('Go.')).unfinished).toContain('failed');
  expect(saved()).toMatchObject(chatGpt.issued[1]);
});

test('saves it after a run that is out of turns, and calls the model no more', async () => {
  const { begin, chatGpt, saved, model } = await loggedIn(() => bash('true'), { maxTurns: 1 });
  expect((await begin().tell('Go.')).unfinished).toContain('all 1 turns');
  expect(saved()).toMatchObject(chatGpt.issued[1]);
  expect(model.requests).toHaveLength(1);
});

test('saves it after a run that timed out', async () => {
  const { begin, chatGpt, saved } = await loggedIn(never);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const run = begin();
  const reply = run.tell('Go.');
  const { promise, resolve } = Promise.withResolvers();
  chatGpt.hooks.beforeGranting = resolve;
  await promise;
  vi.runOnlyPendingTimers().useRealTimers();
  expect((await reply).unfinished).toContain('time limit');
  expect(saved()).toMatchObject(chatGpt.issued[1]);
});

test('a stop waits for the refresh that Codex makes as it starts', async () => {
  const { begin, chatGpt, saved } = await loggedIn(never);
  const stop = new AbortController();
  chatGpt.hooks.beforeGranting = () => {
    stop.abort();
    return setTimeout(300);
  };
  expect((await begin({ signal: stop.signal }).tell('Go.')).unfinished).toBe('It was stopped.');
  expect(chatGpt.issued).toHaveLength(2);
  expect(saved()).toMatchObject(chatGpt.issued[1]);
});

test('a stop waits for a refresh in the middle of a run', async () => {
  const { begin, chatGpt, saved, commands } = await loggedIn(() => bash('true'), { expired: false });
  const stop = new AbortController();
  chatGpt.hooks.beforeGranting = () => {
    stop.abort();
    return setTimeout(1000);
  };
  const run = begin({ signal: stop.signal, run: async () => String(chatGpt.revokeAccessTokens()) });
  expect((await run.tell('Go.')).unfinished).toBe('It was stopped.');
  expect(chatGpt.issued).toHaveLength(2);
  expect(saved()).toMatchObject(chatGpt.issued[1]);
  expect(commands).toEqual(['true']);
});

test('a refresh that is never answered does not keep a stopped Codex alive', async () => {
  const { begin, chatGpt, saved, runFolders } = await loggedIn(turns(bash('true')), { expired: false });
  const stop = new AbortController();
  chatGpt.hooks.beforeGranting = () => {
    stop.abort();
    return never();
  };
  const run = begin({ signal: stop.signal, run: async () => String(chatGpt.revokeAccessTokens()) });
  expect((await run.tell('Go.')).unfinished).toBe('It was stopped.');
  expect(saved()).toMatchObject(chatGpt.issued[0]);
  expect(runFolders()).toEqual([]);
});

test.each(['prepare', 'run'])('after Beavers is killed, the next %s saves what Codex had refreshed', async (next) => {
  const { begin, beginElsewhere, coder, chatGpt, saved, model, modelCalled, processGroup, runFolders } =
    await loggedIn(never);
  const kill = beginElsewhere();
  await modelCalled();
  const group = processGroup();
  await kill();
  expect(saved()).toMatchObject(chatGpt.issued[0]);

  model.setScript(turns());
  const run = begin();
  if (next === 'prepare') await coder().prepare();
  else expect((await run.tell('Go.')).unfinished).toBeUndefined();
  await run.end();
  expect(saved()).toMatchObject(chatGpt.issued[1]);
  expect(chatGpt.refreshes).toEqual(['granted']);
  expect(runFolders()).toEqual([]);
  await expect.poll(() => processesOf(group)).toEqual([]);
});

test.each([
  ['cut off', '{"tokens": {"id_token": "a", "acc'],
  ['empty', ''],
  ['without a refresh token', '{"tokens": {"id_token": "a", "access_token": "b", "refresh_token": ""}}'],
])('a copy that is %s never replaces the saved login', async (_, corrupt) => {
  const { begin, file, runFolders } = await loggedIn(turns(), { expired: false });
  const good = readFileSync(file, 'utf8');
  const run = begin();
  await run.tell('Go.');
  writeFileSync(join(runFolders()[0], 'home/.codex/auth.json'), corrupt);
  await run.end();
  expect(readFileSync(file, 'utf8')).toBe(good);
});

test('a newer login stands, also against what a killed run left', async () => {
  const { beginElsewhere, coder, chatGpt, file, modelCalled } = await loggedIn(never);
  const kill = beginElsewhere();
  await modelCalled();
  await kill();
  const newer = chatGpt.logIn();
  writeFileSync(file, newer);
  await coder().prepare();
  expect(readFileSync(file, 'utf8')).toBe(newer);
});

test('logging out during a run stands', async () => {
  const { begin, chatGpt, file } = await loggedIn(turns());
  chatGpt.hooks.beforeGranting = () => rmSync(file);
  const run = begin();
  await run.tell('Go.');
  await run.end();
  expect(existsSync(file)).toBe(false);
});

test('a missing or spent login names the command that makes one', async () => {
  const { begin, coder, chatGpt, file, home } = await loggedIn(turns());
  const fix = `Set OPENAI_API_KEY, or log in with: mkdir -p '${home}/codex' && CODEX_HOME='${home}/codex' npx @openai/codex@0.177.4 login`;
  chatGpt.revokeRefreshTokens();
  expect((await begin().tell('Go.')).unfinished).toBe(`OpenAI no longer accepts the ChatGPT login in ${file}. ${fix}`);
  rmSync(file);
  await expect(coder().prepare()).rejects.toThrow(`Codex has no API key, and ${file} holds no ChatGPT login. ${fix}`);
});

test('an API key, or a server that is merely compatible, leaves the login alone', async () => {
  const { begin, model, chatGpt, secrets } = await loggedIn(turns());
  const baseUrl = `${model.url}/v1`;
  expect((await begin({ model: { apiKey: model.apiKey, baseUrl } }).tell('Go.')).report).toBe('Done.');
  const compatible = await begin({ model: { name: 'openai-compatible/local' } }).tell('Go.');
  expect(compatible.unfinished).toContain('Set OPENAI_API_KEY to a valid one.');
  expect([chatGpt.refreshes, secrets.size]).toEqual([[], 0]);
});

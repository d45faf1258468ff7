import { expect, test } from 'vitest';
import { call, changeScript, fakeToken, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { FACT, keeps, memoryGit, toOwner, writeMemory } from '../support/memory.ts';
import { clientOf, failureOf, tokenFor } from './api-client.ts';

const READ = call('read_file', { repo: REPO, path: 'src/shipping.js' });
const JSON_TYPE = { 'content-type': 'application/json' };
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);
const draftOf = (events) => events.reduce((draft, { text, replace }) => (replace ? '' : draft) + text, '');

async function served(script, options) {
  const t = await setUp(script, options);
  const server = await t.serve();
  return { t, server, api: await tokenFor(t, server) };
}

/** A scripted answer that halts partway, until the test lets it go on. */
function halting(text = 'The first words arrive early, and the very last ones arrive much later.') {
  const { promise, resolve } = latch();
  return { text, answer: { text, pace: (sent) => sent.includes('early, ') && promise }, goOn: resolve };
}

test('a question streams its progress and draft, then the checked reply, and Slack hears nothing', async () => {
  const { answer, goOn } = halting(
    `The words come early, and then: see \`src/shipping.js:1\`, not ![x](https://evil.example/a.png) or ${fakeToken()}.`,
  );
  const { t, api } = await served(scripted({ front: [READ, answer] }));
  await t.settled(0);
  const slackCalls = t.slack.calls.length;
  const stream = await api.start('How is **shipping** priced?');
  await expect.poll(() => draftOf(stream.of('draft'))).toContain('The words come early,');
  const [{ conversation }] = stream.events;
  expect(stream.of('progress').at(-1).steps.at(-1).text).toContain('Reading src/shipping.js');
  expect((await api.snapshot(conversation)).requests).toMatchObject([
    { status: 'working', draft: expect.stringContaining('early,') },
  ]);
  goOn();
  await stream.closed;

  expect(stream.events.map(({ number }) => number)).toEqual(upTo(stream.events.length));
  const [reply, end] = stream.events.slice(-2);
  expect(reply.markdown).toMatch(/\]\(http\S+\/acme\/shop\/blob\/[\da-f]{40}\/src\/shipping\.js#L1\)/);
  expect(reply.markdown).not.toContain('](https://evil');
  expect(stream.raw).not.toContain(fakeToken());
  expect(end).toMatchObject({ type: 'end', status: 'answered' });
  expect(await api.snapshot(conversation)).toMatchObject({
    last_event_id: end.number,
    requests: [{ text: 'How is **shipping** priced?', draft: '', messages: [{ markdown: reply.markdown }] }],
  });
  await t.settled();
  expect(t.slack.calls.slice(slackCalls).filter(({ method }) => /^(chat|users)\./.test(method))).toEqual([]);
});

test('requests in a conversation are each answered, in order, knowing what came before', async () => {
  const { text, answer, goOn } = halting();
  const { t, api } = await served(scripted({ front: [answer] }));
  const first = await api.start('About walruses');
  const { conversation } = await first.first('request');
  await first.first('draft');
  const second = await api.start(JSON.stringify({ text: 'And seals?', conversation }), { headers: JSON_TYPE });
  const third = await api.start('And otters?', { conversation });
  goOn();
  await Promise.all([first.closed, second.closed, third.closed]);

  for (const stream of [first, second, third]) expect(stream.of('message')).toHaveLength(1);
  const opening = t.requestsBy('front')[1].messages[0].text;
  expect(opening).toMatch(new RegExp(`About walruses[^]*${text}[^]*And seals`));
  expect(opening).not.toContain('otters');
});

test('a request outlasts its connection and a kill, and its events resume with no gap and no repeat', async () => {
  const { text, answer, goOn } = halting();
  const { t, server, api } = await served(scripted({ front: [answer] }));
  const dropping = new AbortController();
  const headers = { 'idempotency-key': 'once' };
  const before = await api.start('Go', { signal: dropping.signal, headers });
  await before.first('draft');
  dropping.abort();
  await before.closed;
  await server.kill();
  goOn();

  const again = clientOf(await t.serve(), api.secret);
  const [{ conversation, request }] = before.events;
  const after = await again.follow(conversation, before.events.at(-1).number, `?request=${request}`);
  await after.closed;
  const all = [...before.events, ...after.events];
  expect(all.map(({ number }) => number)).toEqual(upTo(all.length));
  expect(after.of('message')).toMatchObject([{ markdown: text }]);
  expect((await again.ask('Go', { headers })).events).toEqual(all);
  expect(await failureOf(again.post('Other', { headers }))).toMatch(/^409 .*different request/);

  const ended = await again.follow(conversation, all.length, `?request=${request}`);
  await ended.closed;
  expect(ended.events).toEqual([]);
  expect(t.query('select id from runs')).toHaveLength(1);
});

test('one idempotency key, sent many times at once, makes one run', async () => {
  const { t, api } = await served(scripted({}));
  const answers = await Promise.all(upTo(5).map(() => api.ask('Go', { headers: { 'idempotency-key': 'k' } })));
  expect(new Set(answers.map(({ conversation, reply }) => `${conversation} ${reply}`)).size).toBe(1);
  expect(t.requestsBy('front')).toHaveLength(1);
});

test('requests can be stopped, by the path or by the word', async () => {
  const { api } = await served(scripted({ front: [halting().answer] }));
  const running = await api.start('One');
  const { conversation } = await running.first('request');
  const queued = await api.start('Two', { conversation });
  const response = await api.send(`/api/conversations/${conversation}/stop`, { method: 'POST' });
  expect([response.status, (await response.json()).stopping.length]).toEqual([202, 2]);
  await Promise.all([running.closed, queued.closed]);

  const third = await api.start('Three', { conversation });
  expect((await api.ask('stop', { conversation })).status).toBe('answered');
  await third.closed;
  expect([running, queued, third].map((stream) => stream.events.at(-1).status)).toEqual(Array(3).fill('stopped'));
});

test('a model that fails ends its request as failed', async () => {
  const { api } = await served(scripted({ front: [{ status: 400 }] }));
  expect((await api.ask('Go')).status).toBe('failed');
});

test('without a working token everything but health answers 401, and no web page gets in', async () => {
  const { t, server, api } = await served(scripted({}));
  const paths = ['/', '/nothing', '/mcp', '/chat/stream', '/api/conversations/x/events', '/healthz/x', '/hooks/x'];
  for (const path of paths) {
    for (const method of ['GET', 'POST', 'OPTIONS']) {
      const bare = await fetch(new URL(`${path}?access_token=${api.secret}`, server.healthUrl), { method });
      const wrong = await clientOf(server, `${api.secret}0`).send(path, { method });
      expect([path, bare.status, wrong.status]).toEqual([path, 401, 401]);
      expect(bare.headers.has('access-control-allow-origin')).toBe(false);
    }
  }
  expect((await fetch(server.healthUrl)).status).toBe(200);
  expect(await failureOf(api.send('/nothing'))).toMatch(/^404 .*POST \/chat\/stream/);
  expect(await failureOf(api.post('Go', { headers: { origin: 'http://rebound.example' } }))).toMatch(/^403 .*Origin/);
  expect(t.query('select id from runs')).toEqual([]);
});

test('bad input is refused with its fix, and nothing is stored', async () => {
  const { t, api } = await served(scripted({}));
  const cases = [
    [' \n', {}, /^400 .*empty/],
    ['{"text":', { headers: JSON_TYPE }, /^400 .*not valid JSON/],
    ['{"message":"Hi"}', { headers: JSON_TYPE }, /^400 Send \{"text"\}/],
    [Buffer.from('Größe', 'latin1'), {}, /^400 .*UTF-8/],
    [new FormData(), {}, /^400 .*not as a form/],
    ['Hi', { headers: { 'idempotency-key': 'k'.repeat(201) } }, /^400 .*idempotency key/],
    ['Hi', { headers: { 'last-event-id': 'x' } }, /^400 Last-Event-ID/],
    ['Hi', { conversation: '%00' }, /^404 .*no such conversation/],
    ['x'.repeat(100_001), {}, /^413 .*100000 characters/],
    ['x'.repeat(1024 * 1024 + 1), {}, /^413 .*1 MB/],
  ];
  for (const [body, init, failure] of cases) expect(await failureOf(api.post(body, init))).toMatch(failure);
  expect(t.query('select id from runs union select thread from api_events')).toEqual([]);
});

test('a token has its own conversations, its own hourly limit and its own scopes, whatever [access] says', async () => {
  const toml = '[limits]\nrequests_per_hour = 1\n[access]\npeople = ["U0NOBODY1"]\ndirect_messages = false';
  const { t, server, api } = await served(scripted({}), { toml });
  const { conversation, status } = await api.ask('Mine', { headers: { 'idempotency-key': 'k' } });
  expect(status).toBe('answered');
  expect(await failureOf(api.post('More'))).toMatch(/^429 .*1 requests an hour/);

  const other = await tokenFor(t, server, 'other');
  const path = `/api/conversations/${conversation}`;
  const tries = [other.send(path), other.send(`${path}/events`), other.send(`${path}/stop`, { method: 'POST' })];
  for (const each of [...tries, other.post('Hi', { conversation })]) expect(await failureOf(each)).toMatch(/^404/);
  expect((await other.ask('Mine', { headers: { 'idempotency-key': 'k' } })).conversation).not.toBe(conversation);
  expect(t.requestsBy('front').at(-1).tools).not.toContain('delegate');

  await t.cli(['token', 'revoke', 'script']);
  expect(await failureOf((await tokenFor(t, server, 'script')).send(path))).toMatch(/^404/);
  const reader = await tokenFor(t, server, 'reader', '--scope', 'read');
  expect(await failureOf(reader.post('Hi'))).toMatch(/^403 .*scope "ask"/);
});

test('open streams are bounded and kept alive, and end when their token is revoked or expires', async () => {
  const t = await setUp(scripted({}));
  const clock = clockOf(t);
  const server = await t.serve();
  const api = await tokenFor(t, server);
  const { conversation, events } = await api.ask('Go');
  const path = `/api/conversations/${conversation}/events`;
  const leaving = await api.send(path);
  const streams = await Promise.all(upTo(15).map(() => api.follow(conversation, events.length)));
  expect(await failureOf(api.send(path))).toMatch(/^429 .*16 streams/);
  await leaving.body.cancel();
  await expect.poll(async () => (await api.send(path)).status).toBe(200);
  clock.advance(20_000);
  await expect.poll(() => streams[0].raw).toBe(': alive\n\n'.repeat(2));

  await t.cli(['token', 'revoke', 'script']);
  expect((await api.post('Go')).status).toBe(401);
  await Promise.all(streams.map(({ closed }) => closed));
  expect(streams[14].events).toMatchObject([{ type: 'error', error: expect.stringContaining('revoked') }]);

  const brief = await tokenFor(t, server, 'brief', '--expires-days', '1');
  const open = await brief.follow((await brief.ask('Go')).conversation, 0);
  clock.advance(25 * 3_600_000);
  await open.closed;
  expect((await brief.post('Go')).status).toBe(401);
  expect((await t.cli(['token', 'list'])).stdout).toMatch(/^brief: may read, ask; in all repositories; expired /);
});

test('a secret is shown once, is stored nowhere, and is hidden when it is pasted', async () => {
  const { t, api } = await served(scripted({}));
  await api.ask(`Why does ${api.secret} fail?`);
  await t.ask(`Why does ${api.secret} fail?`);
  await t.settled(2);
  const rows = ['api_tokens', 'api_events', 'runs'].map((table) => t.query(`select * from ${table}`));
  const listed = await t.cli(['token', 'list', '--json']);
  expect(JSON.parse(listed.stdout)).toMatchObject([{ name: 'script', scopes: ['read', 'ask'] }]);
  expect(JSON.stringify([rows, listed, t.model.requests])).not.toContain(api.secret.slice(4));

  for (const [args, fix] of [
    [['create', 'script'], 'beavers token revoke script'],
    [['create', 'a b'], 'such as my-editor'],
    [['create', 'a', '--scope', 'write'], 'read, ask, propose'],
    [['create', 'a', '--repos', 'acme/nope'], REPO],
    [['create', 'a', '--expires-days', 'soon'], 'whole number'],
    [['revoke', 'nope'], 'beavers token list'],
  ])
    expect(await t.cli(['token', ...args])).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(fix) });
});

test("a token reads the team's memory, and nothing private; it adds nothing, and cannot read Slack", async () => {
  const looks = { calls: [...call('search_memory', { query: 'walrus' }).calls, ...call('read_slack', {}).calls] };
  const { t, api } = await served(scripted({ front: [looks] }));
  t.slack.say({ channel: t.channel, user: t.requester, text: 'The walrus-slack' });
  writeMemory(t, {
    'notes/all.md': 'The walrus-team',
    [`channels/${t.channel}/core.md`]: 'The walrus-channel',
    [`people/${t.owner}/core.md`]: 'The walrus-owner',
  });
  await api.ask('Look');
  const request = t.requestsBy('front').at(-1);
  expect([request.system, ...toolResults(request)].join().match(/walrus-\w+/g)).toEqual(['walrus-team']);
  expect(toolResults(request)[1]).toContain('no tool named read_slack');

  await t.settled();
  t.model.setScript(keeps({ add: [FACT] }));
  await api.ask(`Remember that ${FACT}`);
  await t.settled(2);
  expect(memoryGit(t, 'log', '--patch')).not.toContain(FACT);
  expect(t.requestsBy('curator')).toEqual([]);
});

test('an order waits for the owner in Slack, even where approval is off, and its receipt comes back', async () => {
  const t = await setUp(changeScript(), { toml: `[repos."${REPO}"]\napproval = false` });
  const api = await tokenFor(t, await t.serve(), 'bot', '--scope', 'propose');
  const { conversation, status, events } = await api.ask('Please fix shipping.');
  expect([status, events.at(-2).title]).toEqual(['proposed', 'Work order']);
  expect(t.requestsBy('front')[0].tools).not.toContain('propose_memory');
  await t.settled(0);
  expect(t.query('select state_name from runs')).toEqual([{ state_name: 'waiting' }]);

  const later = await api.follow(conversation, events.length);
  const channel = t.slack.dm(t.owner);
  const card = t.slack.messages(channel).find(({ text }) => text.includes('Work order'));
  expect(card.text).toMatch(/Asked through the API, with the token .?bot/);
  await t.slack.click({ channel, ts: card.ts, user: t.owner, button: 'Approve' });
  await expect.poll(() => later.of('message').map(({ kind }) => kind)).toEqual(['order', 'receipt', 'review']);
  expect(later.of('message')[1].markdown).toMatch(/\/acme\/shop\/pull\/\d+\)/);
  await t.settled();
  expect(toOwner(t).filter((text) => text.includes('Asked through the API'))).toHaveLength(2);
  expect(JSON.stringify(t.slack.messages(channel).map(({ blocks }) => blocks))).not.toContain('Stop"');
  const { messages } = (await api.snapshot(conversation)).requests[0];
  expect(messages.filter(({ kind }) => kind === 'order')).toMatchObject([
    { markdown: expect.stringContaining('Approved by') },
  ]);
});

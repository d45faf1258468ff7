import { once } from 'node:events';
import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import {
  call,
  changeScript,
  FIX,
  latch,
  order,
  REPO,
  sandboxesOf,
  scripted,
  setUp,
  toolResults,
} from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';

const lastWords = ({ messages }) =>
  messages
    .findLast(({ role }) => role === 'user')
    .text.split('\n')
    .at(-1);
const ECHO = scripted({ front: (request) => ({ text: `Re: ${lastWords(request)}` }) });
const HANG = scripted({ front: ({ signal }) => once(signal, 'abort').then(() => ({ text: '' })) });
const reactions = (t, ts) =>
  (t.slack.messages(t.channel).find((message) => message.ts === ts).reactions ?? []).map(({ name }) => name);
const says = (t, thread, text, user = t.requester) => t.slack.say({ channel: t.channel, thread, text, user });

/** Holds the first model call, and echoes from then on. */
function held(first) {
  const { promise, resolve } = latch();
  let calls = 0;
  const front = async (request) => (calls++ === 0 ? promise.then(() => first) : ECHO(request));
  return { script: scripted({ front }), release: resolve };
}

async function running(script, options) {
  const t = await setUp(script, options);
  const server = await t.serve();
  const ts = t.mention('First');
  await expect.poll(() => t.model.requests.length).toBe(1);
  await t.slack.waitFor(() => t.replies(ts).length === 1);
  return { t, ts, server };
}

test('three quick direct messages are all answered, in order', async () => {
  const t = await setUp(ECHO);
  await t.serve();
  const channel = t.slack.dm(t.requester);
  const threads = ['One', 'Two', 'Three'].map((text) => t.slack.say({ channel, user: t.requester, text }));
  await t.settled(3);
  expect(threads.flatMap((ts) => t.firstLines(ts, channel))).toEqual(['Re: One', 'Re: Two', 'Re: Three']);
  expect(t.requestsBy('front')[2].messages[0].text).toMatch(/Re: One[\s\S]*Re: Two[\s\S]*Three$/);
  const answeredAt = threads.map((ts) => t.replies(ts, channel)[0].versions.at(-1).at);
  expect(answeredAt).toEqual(answeredAt.toSorted((a, b) => a - b));
});

test('a follow-up needs no mention, but talk between people gets no reply', async () => {
  const t = await setUp(ECHO);
  await t.serve();
  const ts = t.mention('First');
  await t.settled();
  says(t, ts, 'And then?');
  await t.settled(2);

  says(t, undefined, 'A remark in the channel');
  says(t, ts, 'Did you see this?', t.owner);
  says(t, ts, 'Yes, I did');
  t.mention('Back to you', { thread: ts });
  await t.settled(3);
  says(t, ts, `<@${t.owner}> what do you think?`);
  says(t, ts, 'It is in the second file');
  t.mention('Last', { thread: ts });
  await t.settled(4);
  expect(t.firstLines(ts)).toEqual(['Re: First', 'Re: And then?', 'Re: Back to you', 'Re: Last']);
});

test.each([
  ['a tool call', call('read_file', { repo: REPO, path: 'package.json' })],
  ['what would have been the answer', { text: 'Too soon.' }],
])("the requester's reply is marked, and steers the run after %s", async (_, first) => {
  const { script, release } = held(first);
  const { t, ts } = await running(script);
  says(t, ts, '+1', t.owner);
  const reply = says(t, ts, 'Only the tests,\u202e please');
  await t.slack.waitFor(() => reactions(t, reply).includes('hourglass_flowing_sand'));
  const faults = [{ status: 503 }];
  t.slack.intercept(({ method }) => (method === 'reactions.remove' ? faults.shift() : undefined));
  release();
  await t.settled(2);
  expect([t.firstLines(ts), reactions(t, reply)]).toEqual([['Re: Only the tests, please'], []]);
});

test('a reply outlives a crash, and gets its own answer if the run that it steered fails', async () => {
  const { t, ts, server } = await running(HANG);
  const reply = says(t, ts, 'Second');
  await t.slack.waitFor(() => reactions(t, reply).length > 0);
  await server.kill();
  const failures = [{ status: 401 }];
  t.model.setScript(scripted({ front: (request) => failures.shift() ?? ECHO(request) }));
  await t.serve();
  await t.settled(2);
  expect([t.firstLines(ts), reactions(t, reply)]).toEqual([
    [expect.stringContaining('could not finish'), 'Re: Second'],
    [],
  ]);
});

test("anyone else's mention waits its turn, while other threads run", async () => {
  const { script, release } = held({ text: 'Re: First' });
  const { t, ts } = await running(script);
  t.mention('Mine', { thread: ts, user: t.owner });
  expect((await t.ask('Elsewhere')).text).toContain('Re: Elsewhere');
  expect(t.requestsBy('front').map(lastWords)).toEqual(['First', 'Elsewhere']);
  release();
  await t.settled(3);
  expect(t.firstLines(ts)).toEqual(['Re: First', 'Re: Mine']);
  expect(t.requestsBy('front')[2].messages[0].text).toMatch(/from "@?owner"/);
});

test.each([
  [
    'the button',
    (t, ts) => t.slack.click({ channel: t.channel, ts: t.replies(ts)[0].ts, user: t.requester, button: 'Stop' }),
    'Stopped by',
  ],
  ['"stop"', (t, ts) => [says(t, ts, 'Hm', t.owner), says(t, ts, ' Stop! ')], 'Stopped by'],
  ['the owner’s "stop"', (t, ts) => says(t, ts, 'stop', t.owner), 'Stopped by'],
  ['"stop" with the mention last', (t, ts) => says(t, ts, `stop <@${t.slack.botUserId}>`), 'Stopped by'],
  ['deleting the mention', (t, ts) => t.slack.remove({ channel: t.channel, ts }), 'request was deleted'],
])('%s ends the run and its model call', async (_, stop, words) => {
  const { t, ts } = await running(HANG);
  const reply = says(t, ts, 'And another thing');
  await t.slack.waitFor(() => reactions(t, reply).length > 0);
  await stop(t, ts);
  await t.settled();
  expect(t.firstLines(ts)).toEqual([expect.stringContaining(words)]);
  expect([t.model.requests.length, t.replies(ts)[0].streaming]).toEqual([1, false]);
  await expect.poll(() => t.model.requests[0].signal.aborted).toBe(true);
});

test('a bystander cannot stop a run, an edit starts no second one, and a redelivered "stop" spares the next', async () => {
  const { t, ts } = await running(HANG);
  const bystander = t.slack.addUser({ name: 'bystander' });
  await t.slack.click({ channel: t.channel, ts: t.replies(ts)[0].ts, user: bystander, button: 'Stop' });
  says(t, ts, 'stop', bystander);
  t.slack.edit({ channel: t.channel, ts, text: `<@${t.slack.botUserId}> First, edited` });
  await t.slack.waitFor(() => t.slack.ephemerals.length === 1);
  const stop = says(t, ts, 'stop');
  await t.settled(2);
  expect(t.firstLines(ts)).toEqual([`Stopped by <@${t.requester}>.`]);

  t.mention('Next', { thread: ts });
  await expect.poll(() => t.model.requests.length).toBe(2);
  await t.slack.redeliver(t.channel, stop);
  expect(t.query("select id from runs where state_name = 'answering'")).toHaveLength(1);
});

test('stopping a change ends its sandbox and publishes nothing; stopping a waiting order voids its card', async () => {
  const coder = [call('bash', { command: FIX }), call('bash', { command: 'sleep 1000' })];
  const t = await setUp(changeScript(FIX, order(), { coder }));
  await t.serve();
  const { ts, press } = await t.propose();
  await press('Approve');
  await expect.poll(() => t.requestsBy('coder').length).toBe(2);
  expect(sandboxesOf(t)).toHaveLength(1);
  says(t, ts, 'stop');
  await t.settled(2);
  expect([t.firstLines(ts).at(-1), sandboxesOf(t).length > 0, t.repo.hosted.pullRequests]).toEqual([
    expect.stringContaining('Nothing was published'),
    false,
    [],
  ]);

  const waiting = await t.propose();
  says(t, waiting.ts, 'cancel');
  await t.settled(4);
  expect([waiting.card.text, waiting.card.blocks.at(-1).type]).toEqual([
    expect.stringContaining('was not run'),
    'section',
  ]);
});

test.each(['dropSockets', 'silenceSockets'])(
  'after %s it reconnects, shows the gap, and finds what it missed',
  async (fault) => {
    const t = await setUp(ECHO);
    const server = await t.serve();
    const ts = t.mention('First');
    const dm = t.slack.dm(t.requester);
    t.slack.say({ channel: dm, user: t.requester, text: 'Hello' });
    await t.settled(2);
    t.slack.say({ channel: t.channel, thread: ts, user: t.requester, text: 'Missed', silently: true });
    const direct = t.slack.say({ channel: dm, user: t.requester, text: 'Missed too', silently: true });
    t.slack[fault]();
    await t.settled(4);
    expect([t.firstLines(ts), t.firstLines(direct, dm)]).toEqual([['Re: First', 'Re: Missed'], ['Re: Missed too']]);
    expect(await (await fetch(server.healthUrl)).json()).toMatchObject({
      socket: 'connected',
      lastGap: { from: expect.any(String), to: expect.any(String) },
    });
  },
);

test('catching up answers nothing that was rightly left alone, and obeys no stale "stop"', async () => {
  const t = await setUp(ECHO);
  await t.serve();
  const ts = t.mention('First');
  await t.settled();
  says(t, ts, 'Interesting', t.owner);
  says(t, ts, 'stop', t.owner);
  const { script, release } = held({ text: 'Re: Mine' });
  t.model.setScript(script);
  t.mention('Mine', { thread: ts, user: t.owner });
  await expect.poll(() => t.requestsBy('front').length).toBe(2);
  t.mention('Missed', { thread: ts, silently: true });
  t.slack.dropSockets();
  await t.slack.waitFor(() => t.replies(ts).length >= 3);
  release();
  await t.settled(3);
  expect(t.firstLines(ts)).toEqual(['Re: First', 'Re: Mine', 'Re: Missed']);
});

test('a slow look at a thread holds up no "stop", and a mention deleted behind it is not answered', async () => {
  const t = await setUp(ECHO);
  await t.serve();
  const ts = t.mention('First');
  await t.settled();
  t.model.setScript(HANG);
  t.mention('Mine', { thread: ts, user: t.owner });
  await expect.poll(() => t.requestsBy('front').length).toBe(2);
  const slow = latch();
  t.slack.intercept(({ method }) => (method === 'conversations.replies' ? slow.promise : undefined));
  says(t, ts, `Fine by me`);
  t.slack.remove({ channel: t.channel, ts: t.mention('Oops', { thread: ts }) });
  says(t, ts, 'stop', t.owner);
  await t.slack.waitFor(() => t.firstLines(ts)[1]?.startsWith('Stopped'));
  t.model.setScript(ECHO);
  slow.resolve();
  await t.ask('Last', { thread: ts, user: t.owner });
  await t.settled(4);
  expect(t.firstLines(ts).join()).not.toContain('Oops');
});

test('catching up outlasts an outage, and does not answer in a channel that has been shared meanwhile', async () => {
  const t = await setUp(ECHO);
  await t.serve();
  const ts = t.mention('First');
  await t.settled();
  t.mention('Missed', { thread: ts, silently: true });
  const outage = Array(4).fill({ status: 503 });
  t.slack.intercept(({ method }) => (method === 'conversations.replies' ? outage.shift() : undefined));
  t.slack.shareChannel(t.channel);
  t.slack.dropSockets();
  await t.settled(2);
  expect([t.firstLines(ts)[1], outage]).toEqual([expect.stringContaining('another organisation'), []]);
});

test('after a restart it finds a new mention in a channel where it was asked, and the alerts of the last hour', async () => {
  const t = await setUp(ECHO);
  const [alerts, monitor] = [t.slack.addChannel({ name: 'alerts' }), t.slack.addUser({ name: 'monitor', bot: true })];
  t.writeHome('beavers.toml', `[unattended]\nalert_channels = ["${alerts}"]`);
  const fire = (text, silently) => t.slack.say({ channel: alerts, user: monitor, text, silently });
  const server = await t.serve();
  const [first, heard] = [t.mention('First'), fire('Disk full')];
  await t.settled(2);
  await server.kill();
  const aside = t.slack.say({ channel: t.channel, user: t.requester, text: 'Lunch?', silently: true });
  const [missed, alert] = [t.mention('Missed', { silently: true }), fire('Queue stuck', true)];
  await t.serve();
  await t.settled(4);
  expect([first, aside, missed].map((ts) => t.firstLines(ts))).toEqual([['Re: First'], [], ['Re: Missed']]);
  expect([heard, alert].map((ts) => t.replies(ts, alerts).length)).toEqual([1, 1]);
});

test('an old alert is not picked up, also in a channel where someone has asked', async () => {
  const t = await setUp(ECHO);
  const clock = clockOf(t);
  t.writeHome('beavers.toml', `[unattended]\nalert_channels = ["${t.channel}"]`);
  const server = await t.serve();
  await t.ask('First');
  await t.settled();
  await server.kill();
  const monitor = t.slack.addUser({ name: 'monitor', bot: true });
  t.slack.say({ channel: t.channel, user: monitor, text: 'Disk full', silently: true });
  const missed = t.mention('Missed', { silently: true });
  clock.advance(2 * 3_600_000);
  await t.serve();
  await t.slack.waitFor(() => t.firstLines(missed)[0] === 'Re: Missed');
  expect(t.query("select id from runs where origin = 'event'")).toEqual([]);
});

test('a mention that was deleted while Beavers was down is stopped after the start', async () => {
  const { t, ts, server } = await running(HANG, { slack: { events: ['app_mention'] } });
  await server.kill();
  t.slack.remove({ channel: t.channel, ts });
  await t.serve();
  await t.settled();
  expect(t.firstLines(ts)).toEqual([expect.stringContaining('request was deleted')]);
});

test('help names the repositories of this channel with no model call, and the channel can read no others', async () => {
  const t = await setUp(
    scripted({ front: [call('search_code', { query: 'FLAT_RATE =' }), call('list_files', { repo: 'acme/web' })] }),
  );
  t.addRepository('acme/web', SHOP);
  t.writeHome('beavers.toml', `[channels.${t.channel.toLowerCase()}]\nrepos = ["${REPO}"]`);
  await t.serve({ BEAVERS_REPOS: 'acme/*' });
  expect((await t.ask('Help?')).text).toMatch(/Repositories here:\* `acme\/shop`$/);
  expect((await t.ask('help', { channel: t.slack.addChannel({ name: 'other' }) })).text).toMatch(/`acme\/\*`$/);
  expect(t.model.requests).toEqual([]);

  await t.ask('Look everywhere');
  const [found, listed] = toolResults(t.requestsBy('front').at(-1));
  expect([found.match(/^\S+(?=@)/gm), listed]).toEqual([[REPO], expect.stringContaining('not a repository I may use')]);
});

import { expect, test } from 'vitest';
import { call, latch, scripted, setUp } from '../support/beavers.ts';

const ANSWER = scripted({ front: [{ text: 'Answer.' }] });

test('a refused guest gets no list of repositories, and no more refusals for talking on', async () => {
  const t = await setUp(ANSWER);
  await t.serve();
  const user = t.slack.addUser({ name: 'guest', guest: true });
  const { text, thread_ts: thread } = await t.ask('help', { user });
  expect(text).toMatch(/^I answer full members.*\[access\]/);
  t.slack.say({ channel: t.channel, thread, user, text: 'Oh well' });
  await t.ask('Hello', { thread });
  expect(t.firstLines(thread)).toHaveLength(2);
});

test('the settings can let in guests, outsiders, shared channels and a bot, which may only read', async () => {
  const t = await setUp(ANSWER);
  const bot = t.slack.addUser({ name: 'alerts', bot: true });
  t.writeHome('beavers.toml', `[access]\nguests = true\noutsiders = true\nshared_channels = true\nbots = ["${bot}"]`);
  await t.serve();
  const channel = t.slack.addChannel({ name: 'partners', shared: true });
  for (const user of [
    t.slack.addUser({ name: 'guest', guest: true }),
    t.slack.addUser({ name: 'partner', external: true }),
    bot,
  ]) {
    expect((await t.ask('Hello', { user, channel })).text).toContain('Answer.');
  }
  await t.settled(3);
  expect(t.requestsBy('front').map(({ tools }) => tools.includes('delegate'))).toEqual([true, true, false]);
  expect(t.requestsBy('curator')).toHaveLength(2);
});

test("a shared channel neither sees nor writes the workspace's memory", async () => {
  const keep = (fact) => scripted({ curator: [call('edit_memory', { file: 'team.md', add: [fact] })] });
  const t = await setUp(keep('Ours alone.'), { toml: '[access]\nshared_channels = true' });
  await t.serve();
  await t.ask('Remember');
  await t.settled();
  t.model.setScript(keep('From outside.'));
  await t.ask('Remember', { channel: t.slack.addChannel({ name: 'partners', shared: true }) });
  await t.settled(2);
  await t.ask('And here?');
  const [, shared, ours] = t.requestsBy('front').map(({ system }) => system);
  expect(shared).not.toContain('Ours alone.');
  expect(ours).toMatch(/Ours alone\.$/);
});

test('the settings can narrow use to listed people and channels', async () => {
  const t = await setUp(ANSWER);
  t.writeHome('beavers.toml', `[access]\npeople = ["${t.requester}"]\nchannels = ["${t.channel}"]`);
  await t.serve();
  expect((await t.ask('Hi', { user: t.slack.addUser({ name: 'unlisted' }) })).text).toContain('people on my list');
  expect((await t.ask('Hi', { channel: t.slack.addChannel({ name: 'other' }) })).text).toContain(
    'not answer in this channel',
  );
  expect((await t.ask('Hi', { channel: t.slack.dm(t.requester) })).text).toContain('not answer direct messages');
  expect(t.model.requests).toEqual([]);
  for (const user of [t.requester, t.owner]) expect((await t.ask('Hi', { user })).text).toContain('Answer.');
});

test('a channel name in place of an ID is refused at the start', async () => {
  const t = await setUp(ANSWER, { toml: '[channels.general]\nrepos = []' });
  expect((await t.cli(['serve'])).stderr).toMatch(/channels.general: must be a Slack channel ID/);
});

test("past a person's hourly limit, only that person is refused", async () => {
  const t = await setUp(ANSWER, { toml: '[limits]\nrequests_per_hour = 2' });
  await t.serve();
  await Promise.all([t.ask('One'), t.ask('Two')]);
  expect((await t.ask('Three')).text).toContain('limit of 2 requests an hour');
  expect((await t.ask('Mine', { user: t.owner })).text).toContain('Answer.');
  expect(t.requestsBy('front')).toHaveLength(3);
});

test('a full queue refuses at once, and keeps what it holds', async () => {
  const { promise, resolve } = latch();
  const t = await setUp(scripted({ front: () => promise }), {
    toml: '[limits]\nwaiting = 2',
    env: { BEAVERS_CONCURRENCY: '1' },
  });
  await t.serve();
  const taken = [t.mention('Running')];
  await expect.poll(() => t.model.requests.length).toBe(1);
  taken.push(t.mention('Waiting'), t.mention('Waiting'));
  expect((await t.ask('Too many')).text).toContain('The queue is full');
  resolve({ text: 'Answer.' });
  await t.settled(4);
  expect(taken.flatMap((ts) => t.firstLines(ts))).toEqual(Array(3).fill('Answer.'));
});

test('in a channel with no repositories, a search says so', async () => {
  const t = await setUp(scripted({ front: [call('search_code', { query: 'shipping' })] }));
  t.writeHome('beavers.toml', `[channels.${t.channel}]\nrepos = []`);
  await t.serve();
  await t.ask('Look');
  expect(t.requestsBy('front')[1].messages.at(-1).text).toBe('There are no repositories to search here.');
});

import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, fakeToken, latch, setUp, toolResults } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { memoryGit, toOwner, writeMemory } from '../support/memory.ts';

const MINUTE = 60_000;
const PROMPT = 'Summarise open pull requests.';
const isFiring = ({ tools }) => tools.includes('read_file') && !tools.includes('delegate');
const FAILS = { status: 400 };

/** It is 08:00 UTC on a Monday, and the heartbeat goes to a server of the test's. */
async function scheduling({ toml = '', attempts = 1 } = {}) {
  const monitor = { pings: 0, status: 200 };
  const listener = createServer((_, response) => {
    monitor.pings++;
    response.writeHead(monitor.status).end();
  });
  await new Promise((resolve) => listener.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => listener.close());
  const url = `http://127.0.0.1:${listener.address().port}/ping/hidden-path`;
  const model = { input: undefined, fire: () => ({ text: 'Two are open.' }) };
  const script = (request) => {
    if (isFiring(request)) return model.fire(request);
    const wanted = request.tools.includes('schedule') && toolResults(request).length === 0;
    return wanted ? call('schedule', model.input) : { text: 'Here you are.' };
  };
  const t = await setUp(script, { toml: `[unattended]\nattempts = ${attempts}\nheartbeat_url = "${url}"\n${toml}` });
  const clock = clockOf(t);
  clock.set('2030-01-07T08:00Z');
  await t.cli(['status']);

  const firings = () => t.query("select state_name from runs where dedupe_key like 'schedule:%'");
  /** The heartbeat shows that a tick has begun, and the next that it has ended. */
  async function pass(minutes = 1) {
    for (const step of [minutes, 1]) {
      const before = monitor.pings;
      clock.advance(step * MINUTE);
      await expect.poll(() => monitor.pings).toBeGreaterThan(before);
    }
  }
  return {
    ...{ ...t, clock, monitor, behaviour: model, firings, pass },
    posts: (place = t.channel) => t.slack.messages(place).filter(({ text }) => text.startsWith('Scheduled: ')),
    told: (title) => toOwner(t).filter((text) => text.startsWith(title)),
    paths: () => memoryGit(t, 'ls-files', 'schedules').split('\n').filter(Boolean),
    async serve() {
      const before = monitor.pings;
      const server = await t.serve();
      await expect.poll(() => monitor.pings).toBeGreaterThan(before);
      await pass();
      return server;
    },
    /** `status` takes edits in, which spares waiting for the server to. */
    async edit(files) {
      for (const [name, given] of Object.entries(files)) {
        const path = `schedules/${name}.md`;
        const { cron = '0 * * * *', destination = t.channel, author = t.requester, prompt = PROMPT } = given ?? {};
        const text = `---\ncron: ${cron}\ntimezone: UTC\ndestination: ${destination}\nauthor: ${author}\n---\n${prompt}\n`;
        if (given) writeMemory(t, { [path]: text });
        else rmSync(join(t.home, 'memory', path));
      }
      return (await t.cli(['status'])).stdout;
    },
    /** Has the model call the tool, and returns its result and the card, if any. */
    async use(input, where = {}) {
      model.input = input;
      const { thread_ts: ts, channel } = await t.ask('About schedules', where);
      await t.settled();
      const card = t.replies(ts, channel).find(({ blocks }) => blocks.some(({ type }) => type === 'actions'));
      async function press(button, user = where.user ?? t.requester) {
        await t.slack.click({ channel, ts: card.ts, user, button });
        await t.settled();
      }
      return { result: toolResults(t.requestsBy('front').at(-1))[0], card, press };
    },
    async hours(count) {
      for (let hour = 0; hour < count; hour++) {
        await pass(59);
        await t.settled(0);
      }
    },
  };
}

const CREATE = { action: 'create', cron: '0 9 * * 1-5', prompt: PROMPT };

test('a schedule is confirmed, fires in its time zone with read tools only, and is cancelled', async () => {
  const t = await scheduling();
  t.slack.changeUser(t.requester, { timeZone: 'America/New_York' });
  await t.serve();
  const { card, press } = await t.use(CREATE);
  for (const shown of [PROMPT, '0 9 * * 1-5', 'America/New_York', 'Mon, 7 Jan 2030, 09:00', 'Wed, 9 Jan 2030, 09:00'])
    expect(card.text).toContain(shown);
  await press('Schedule', t.owner);
  expect(t.paths()).toEqual([]);
  await press('Schedule');
  const [path] = t.paths();
  expect(path).toMatch(/^schedules\/summarise-open-pull-requests-\w{6}\.md$/);
  expect(memoryGit(t, 'show', 'HEAD')).toMatch(
    new RegExp(`Confirmed by requester[^]*destination: ${t.channel}\n.author: ${t.requester}`),
  );

  await t.hours(2);
  expect(t.firings()).toEqual([]);
  await t.pass(4 * 60);
  await t.settled();
  expect(t.posts().map(({ text, thread_ts }) => [text.includes('Two are open.'), thread_ts])).toEqual([
    [true, undefined],
  ]);
  const { tools, messages } = t.model.requests.find(isFiring);
  expect(messages).toHaveLength(1);
  expect(tools.filter((name) => ['schedule', 'delegate', 'propose_memory'].includes(name))).toEqual([]);

  const { name } = JSON.parse((await t.use({ action: 'list' })).result.split('\n')[1]);
  const colleague = t.slack.addUser({ name: 'colleague' });
  expect(await t.use({ action: 'cancel', name }, { user: colleague })).toMatchObject({
    result: expect.stringContaining('Only its author'),
    card: undefined,
  });
  await (await t.use({ action: 'cancel', name }, { user: t.owner })).press('Cancel schedule');
  await t.pass(24 * 60);
  expect([t.paths(), t.firings().length]).toEqual([[], 1]);

  await t.cli(['memory', 'undo']);
  await t.pass();
  expect(t.firings()).toHaveLength(1);
  await t.pass(24 * 60);
  await expect.poll(() => t.posts()).toHaveLength(2);
});

test('what is made in private shows in no name and no listing elsewhere, and limits are explained', async () => {
  const t = await scheduling();
  await t.serve();
  const channel = t.slack.dm(t.requester);
  await (await t.use({ ...CREATE, prompt: 'Watch the takeover.' }, { channel })).press('Schedule');
  const name = /^schedules\/(private-\w{6})\.md$/.exec(t.paths()[0])[1];
  expect((await t.use({ action: 'list' })).result).not.toMatch(/takeover|private/);
  expect((await t.use({ action: 'cancel', name })).card).toBeUndefined();
  expect((await t.use({ action: 'list' }, { channel })).result).toContain('takeover');
  await t.hours(1);
  expect(t.posts(channel)).toHaveLength(1);

  for (const [input, said] of [
    [{ cron: '* * * * *' }, '5 minutes apart'],
    [{ prompt: 'a '.repeat(1100) }, 'Shorten it to 2000'],
    [{ prompt: `Use ${fakeToken()}` }, 'no credentials'],
    [{ destination: channel }, 'Wrong input'],
  ])
    expect(await t.use({ ...CREATE, ...input })).toMatchObject({
      result: expect.stringContaining(said),
      card: undefined,
    });
  const late = await t.use(CREATE);
  await t.edit(Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`n${index}`, { cron: '0 0 1 6 *' }])));
  await late.press('Schedule');
  expect(late.card.text).toContain('the limit is 20');
  expect((await t.use(CREATE)).result).toContain('the limit is 20');
});

test('edits take effect, and a broken file is reported once and stops no other', async () => {
  const t = await scheduling();
  const server = await t.serve();
  const status = await t.edit({ good: { cron: '0 20 * * *' }, bad: { cron: '0 25 * * *' } });
  expect(status).toMatch(/schedules\/bad\.md: not loaded\. The cron line is not valid/);
  await expect.poll(() => t.told('Schedule not loaded')).toEqual([expect.stringContaining('schedules/bad.md')]);
  await t.hours(2);
  await server.kill();
  await t.serve();
  await t.edit({ good: { cron: '0 9,11 * * *', prompt: 'Count the issues.' } });
  await t.pass();
  expect(t.firings()).toEqual([]);
  t.behaviour.fire = () => ({ text: '[SILENT]' });
  await t.hours(1);
  expect(t.model.requests.map(({ messages }) => messages[0].text)).toEqual([expect.stringContaining('Count the')]);
  expect([t.posts(), t.told('Schedule').length]).toEqual([[], 1]);
});

test('it catches up once after downtime, a kill or a pause, with no alarm, and not if it was cancelled', async () => {
  const t = await scheduling();
  await t.edit({ hourly: {} });
  let server = await t.serve();
  await server.kill();
  t.clock.advance(10 * 60 * MINUTE);
  server = await t.serve();
  await t.settled();
  expect(t.posts()).toHaveLength(1);

  const [reached, release] = [latch(), latch()];
  t.behaviour.fire = async () => {
    reached.resolve();
    await release.promise;
    return { text: 'Late.' };
  };
  await t.pass(59);
  await reached.promise;
  await server.kill();
  t.clock.advance(5 * 60 * MINUTE);
  server = await t.serve();
  release.resolve();
  await t.settled();
  await server.kill();
  await t.serve();
  await t.settled();
  expect(t.posts()).toHaveLength(2);

  async function pauseFor(hours, meanwhile = {}) {
    await t.cli(['pause']);
    for (let hour = 0; hour < hours; hour++) await t.pass(59);
    await t.edit(meanwhile);
    await t.cli(['resume']);
    await t.pass();
    await t.settled();
  }
  await pauseFor(4);
  expect(t.posts()).toHaveLength(3);
  await pauseFor(2, { hourly: undefined });
  expect([t.posts().length, t.firings().length, t.told('Schedule')]).toEqual([3, 4, []]);
});

test('a firing has no more reach than its author has then', async () => {
  const t = await scheduling();
  const names = ['stays', 'left', 'closed', 'guest'];
  const authors = Object.fromEntries(names.map((name) => [name, t.slack.addUser({ name })]));
  const destination = t.slack.addChannel({ name: 'team', private: true, members: Object.values(authors) });
  await t.edit(Object.fromEntries(names.map((name) => [name, { destination, author: authors[name] }])));
  await t.serve();
  await t.hours(1);
  expect(t.posts(destination)).toHaveLength(4);
  t.slack.leaveChannel(destination, authors.left);
  t.slack.changeUser(authors.closed, { deactivated: true });
  t.slack.changeUser(authors.guest, { guest: true });
  await t.hours(1);
  expect([t.posts(destination).length, t.model.requests.length]).toEqual([5, 5]);
  const status = await t.edit({});
  for (const said of [/left\.md.*is not in C/, /closed\.md.*deactivated/, /guest\.md.*full members/])
    expect(status).toMatch(said);
});

test('three failures are told once a day, across a restart, an outage and discards, and recovery once', async () => {
  const t = await scheduling();
  await t.edit({ hourly: {} });
  const server = await t.serve();
  t.behaviour.fire = () => FAILS;
  await t.hours(2);
  await t.cli(['retry', '--all', '--discard']);
  await t.pass();
  expect(t.told('Schedule')).toEqual([]);

  const endOutage = t.slack.intercept(({ method }) => (method === 'chat.postMessage' ? { status: 503 } : undefined));
  await t.hours(1);
  await t.pass();
  await expect.poll(() => server.output).toContain('could not be told');
  await server.kill();
  endOutage();
  await t.serve();
  await expect.poll(() => t.told('Schedule')).toEqual([expect.stringMatching(/hourly\.md.*3 times.*told to fail/s)]);
  await t.hours(2);
  expect(t.told('Schedule')).toHaveLength(1);
  await t.hours(23);
  await expect.poll(() => t.told('Schedule failing')).toHaveLength(2);

  t.behaviour.fire = () => ({ text: 'Back.' });
  await t.cli(['retry', '--all']);
  await t.settled();
  expect(t.posts()).toHaveLength(1);
  await t.hours(2);
  await expect.poll(() => t.told('Schedule recovered')).toHaveLength(1);
  expect(t.told('Schedule')).toHaveLength(3);
});

test('a post that was refused and then discarded is a failure, and one that was retried is not', async () => {
  const t = await scheduling();
  await t.edit({ hourly: {} });
  await t.serve();
  const readmit = t.slack.intercept(({ method, args }) =>
    method === 'chat.postMessage' && args.channel === t.channel ? { error: 'not_in_channel' } : undefined,
  );
  await t.hours(2);
  await t.cli(['retry', '--all', '--discard']);
  await t.hours(1);
  await t.pass();
  await expect.poll(() => t.told('Schedule')).toEqual([expect.stringContaining('not_in_channel')]);
  readmit();
  await t.cli(['retry', '--all']);
  await t.settled();
  await t.pass();
  await expect.poll(() => t.told('Schedule recovered')).toHaveLength(1);
});

test('a firing that keeps retrying has none behind it, and is an alarm after two periods', async () => {
  const t = await scheduling({ attempts: 50 });
  await t.edit({ often: { cron: '*/5 * * * *' } });
  await t.serve();
  t.behaviour.fire = () => FAILS;
  await t.pass(4);
  await expect.poll(() => t.query('select id from jobs where attempts > 0')).toHaveLength(1);
  for (let step = 0; step < 3; step++) await t.pass(4);
  await expect.poll(() => t.told('Schedule')).toEqual([expect.stringMatching(/two periods.*told to fail/s)]);
  expect(t.firings()).toHaveLength(1);
  t.behaviour.fire = () => ({ text: '[SILENT]' });
  await t.pass(4);
  await t.settled();
  await t.pass();
  await expect.poll(() => t.told('Schedule recovered')).toHaveLength(1);
});

test('the heartbeat goes on in a pause, and a failure is logged once, without the address', async () => {
  const t = await scheduling();
  const server = await t.serve();
  await t.cli(['pause']);
  t.monitor.status = 500;
  await t.pass();
  await t.pass();
  expect(server.output.match(/heartbeat failed.*500/g)).toHaveLength(1);
  expect(server.output).not.toContain('hidden-path');
});

test('schedules that fail together are one alarm, one recovery, and one dead letter each', async () => {
  const t = await scheduling();
  await t.edit({ one: {}, two: {}, three: {} });
  await t.serve();
  t.behaviour.fire = () => FAILS;
  await t.hours(4);
  await t.pass(15);
  const named = (title) =>
    t
      .told(title)
      .join()
      .match(/(one|two|three)\.md/g)?.length;
  await expect.poll(() => named('Schedule failing')).toBe(3);
  expect(await t.edit({})).toContain('Dead letters: 3');
  t.behaviour.fire = () => ({ text: 'Back.' });
  await t.hours(1);
  for (const minutes of [1, 15]) await t.pass(minutes);
  await expect.poll(() => named('Schedule recovered')).toBe(3);
  // The first of them may be seen a moment before the others.
  for (const title of ['Schedule failing', 'Schedule recovered']) expect(t.told(title).length).toBeLessThan(3);
  expect(await t.edit({})).toContain('Dead letters: 0');
});

test('an answer that is still to be posted when its schedule is cancelled is dropped', async () => {
  const t = await scheduling();
  await t.edit({ hourly: {} });
  await t.serve();
  t.behaviour.fire = () => t.cli(['pause']).then(() => ({ text: 'Held.' }));
  await t.pass(59);
  await expect.poll(t.firings).toEqual([{ state_name: 'delivering' }]);
  await t.edit({ hourly: undefined });
  await t.cli(['resume']);
  await t.settled();
  expect(t.posts()).toEqual([]);
});

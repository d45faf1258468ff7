import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { changeScript, crashAt, latch, scripted, setUp } from '../support/beavers.ts';

const ANSWER = scripted({ front: [{ text: 'The answer.' }] });

test('twins, retries and edits of one mention get one answer', async () => {
  const t = await setUp(ANSWER, { slack: { events: ['app_mention', 'message.channels', 'message.im'] } });
  await t.serve();
  const ts = t.mention('Once');
  await t.slack.redeliver(t.channel, ts);
  await t.settled();
  await t.slack.deliver({
    type: 'app_mention',
    channel: t.channel,
    user: t.requester,
    ts,
    text: 'Edited',
    edited: { ts: '2.0' },
  });
  const dm = t.slack.dm(t.requester);
  const direct = t.mention('Once, in a DM', { channel: dm });
  await t.settled(2);
  expect([t.firstLines(ts), t.replies(direct, dm).length, t.requestsBy('front').length]).toEqual([
    ['The answer.'],
    1,
    2,
  ]);
});

test('a mention is acknowledged only once it is stored', async () => {
  const t = await setUp(ANSWER, { slack: { ackTimeoutMs: 200, retryDelaysMs: Array(100).fill(200) } });
  const server = await t.serve();
  await t.settled(0);
  const db = new DatabaseSync(join(t.home, 'beavers.db'), { timeout: 5000 });
  db.exec("create trigger full before insert on runs begin select raise(fail, 'disk is full'); end");
  const ts = t.mention('Keep this');
  await expect.poll(() => server.output).toContain('disk is full');
  expect(t.slack.acks).toEqual([]);

  db.exec('drop trigger full');
  db.close();
  await t.settled();
  expect(t.firstLines(ts)).toEqual(['The answer.']);
});

test.each([
  ['before', 'chat.startStream'],
  ['after', 'chat.startStream'],
  ['before', 'chat.stopStream'],
  ['after', 'chat.stopStream'],
  ['before', 'chat.update'],
  ['after', 'chat.update'],
])('a kill %s %s leaves one answer', async (when, name) => {
  const t = await setUp(ANSWER);
  const { restarted } = await crashAt(t, t.slack, ({ phase, method }) => phase === when && method === name, {
    status: 500,
  });
  const ts = t.mention('Survive');
  await restarted;
  await t.settled();
  expect(t.firstLines(ts)).toEqual(['The answer.']);
});

test('a kill while the model thinks leaves one answer for each request, running or waiting, in order', async () => {
  const t = await setUp(scripted({ front: () => latch().promise }));
  const server = await t.serve();
  const ts = t.mention('First');
  t.mention('Second', { thread: ts, user: t.owner });
  await t.slack.waitFor(() => t.replies(ts).length === 2);
  await expect.poll(() => t.model.requests.length).toBe(1);
  await server.kill();

  t.model.setScript(scripted({ front: ({ messages }) => ({ text: `Re: ${messages[0].text.split('\n').at(-1)}` }) }));
  await t.serve();
  await t.settled(2);
  expect(t.firstLines(ts).toSorted()).toEqual(['Re: First', 'Re: Second']);
  expect(t.requestsBy('front').at(-1).messages[0].text).toMatch(/Re: First[\s\S]*Second$/);
});

test('a kill between the parts of a long answer repeats none of them, and asks the model nothing again', async () => {
  const t = await setUp(
    scripted({ front: [{ text: ['A', 'B', 'C'].map((word) => `${word} `.repeat(1200)).join('\n\n') }] }),
  );
  const { restarted } = await crashAt(
    t,
    t.slack,
    ({ phase, args }) => phase === 'after' && args.text?.startsWith('B '),
  );
  const ts = t.mention('At length');
  await restarted;
  await t.settled();
  expect([t.replies(ts).map(({ text }) => text[0]), t.requestsBy('front').length]).toEqual([['A', 'B', 'C'], 1]);
});

test('the answer outlasts lost replies, errors, a rate limit and a dropped socket', async () => {
  const t = await setUp(ANSWER);
  await t.serve();
  const faults = {
    'after chat.startStream': [{ status: 502 }],
    'before chat.update': [{ status: 429, retryAfter: 1 }, { status: 500 }],
  };
  t.slack.intercept(({ phase, method }) => faults[`${phase} ${method}`]?.shift());
  t.slack.dropSockets();
  const ts = t.mention('Persist');
  await t.settled();
  expect([t.firstLines(ts), Object.values(faults).flat()]).toEqual([['The answer.'], []]);
});

test('a reply that Slack will never take is explained, and holds up nothing behind it', async () => {
  const t = await setUp(ANSWER);
  await t.serve();
  const channel = t.slack.dm(t.requester);
  const refusals = [{ error: 'msg_too_long' }];
  t.slack.intercept(({ phase, args }) =>
    phase === 'before' && args.text?.startsWith('The answer') ? refusals.shift() : undefined,
  );
  expect((await t.ask('One', { channel })).text).toMatch(/refused.*msg_too_long.*ask again/);
  expect((await t.ask('Two', { channel })).text).toContain('The answer.');
});

test('a waiting order survives a restart', async () => {
  const t = await setUp(changeScript());
  const server = await t.serve();
  const { ts, press } = await t.propose();
  await server.kill();
  await t.serve();
  await press('Approve');
  await t.settled();
  expect(t.firstLines(ts).slice(1)).toEqual(['Work order', 'Receipt: published', 'Reviewed.']);
});

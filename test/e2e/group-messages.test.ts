import { expect, test } from 'vitest';
import { scripted, setUp } from '../support/beavers.ts';

test('a group message is answered when it mentions Beavers, with its thread, and is otherwise left alone', async () => {
  const t = await setUp(scripted({ front: () => ({ text: 'The answer.' }) }));
  await t.serve();
  const channel = t.slack.addChannel({ name: 'mpdm-three', groupMessage: true, members: [t.requester, t.owner] });
  const thread = t.slack.say({ channel, user: t.owner, text: 'The cart total is wrong.' });
  await t.ask('Why?', { channel, thread });
  await t.settled();
  expect(t.firstLines(thread, channel)).toEqual(['The answer.']);
  expect(JSON.stringify(t.requestsBy('front'))).toContain('The cart total is wrong.');
  expect(t.slack.calls.filter(({ response }) => response?.error === 'missing_scope')).toEqual([]);
});

import { type ChatAppendStreamArguments, LogLevel, WebClient } from '@slack/web-api';
import { expect, onTestFinished, test } from 'vitest';
import { startSlack } from '../../standins/slack/index.ts';

type Chunks = NonNullable<ChatAppendStreamArguments['chunks']>;

async function workspace(options: Parameters<typeof startSlack>[0] = {}) {
  const slack = await startSlack({ rateLimits: false, ...options });
  onTestFinished(() => slack.close());
  const settings = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, logLevel: LogLevel.ERROR };
  const { chat } = new WebClient(slack.botToken, { slackApiUrl: slack.apiUrl, ...settings });
  const channel = slack.addChannel({ name: 'engineering' });
  const user = slack.addUser({ name: 'requester' });
  const thread_ts = slack.say({ channel, user, text: 'question' });
  const where = { channel, thread_ts, recipient_user_id: user, recipient_team_id: slack.teamId };

  async function start(...chunks: Chunks) {
    const { ts = '' } = await chat.startStream({ ...where, chunks });
    const append = (...more: Chunks) => chat.appendStream({ channel, ts, chunks: more });
    return { target: { channel, ts }, append, message: slack.messages(channel).find((each) => each.ts === ts) };
  }
  return { slack, chat, user, where, start };
}

const refused = (call: Promise<unknown>, error: string) => expect(call).rejects.toMatchObject({ data: { error } });
const words = (text: string) => ({ type: 'markdown_text' as const, text });
const task = (title: string, status: 'in_progress' | 'complete' = 'in_progress') => ({
  type: 'task_update' as const,
  id: 'step',
  title,
  status,
});

test('chunks become blocks in the order they came, and a task changes in place', async () => {
  const { chat, start } = await workspace();
  const { target, append, message } = await start({ type: 'plan_update', title: 'Plan' }, task('Reading'));
  await append(words('Hel'), { type: 'plan_update', title: 'New plan' });
  await append(words('lo'), task('Read', 'complete'), { type: 'blocks', blocks: [{ type: 'divider' }] });
  expect(message?.streaming).toBe(true);
  await chat.stopStream({ ...target, markdown_text: '!', blocks: [{ type: 'divider', block_id: 'end' }] });
  expect(message).toMatchObject({ streaming: false, text: 'Hello!' });
  expect(message?.blocks).toEqual([
    { type: 'plan', title: 'New plan' },
    { type: 'task_card', task_id: 'step', title: 'Read', status: 'complete' },
    { type: 'markdown', text: 'Hello' },
    { type: 'divider' },
    { type: 'markdown', text: '!' },
    { type: 'divider', block_id: 'end' },
  ]);
  expect(message?.versions.map(({ text }) => text)).toEqual(['', 'Hel', 'Hello', 'Hello!']);
});

test('a stream needs a thread, and a recipient outside DMs', async () => {
  const { slack, chat, user, where } = await workspace();
  await refused(chat.startStream({ ...where, thread_ts: '' }), 'invalid_arguments');
  await refused(chat.startStream({ ...where, recipient_user_id: undefined }), 'missing_recipient_user_id');
  await refused(chat.startStream({ ...where, recipient_team_id: undefined }), 'missing_recipient_team_id');
  const channel = slack.dm(user);
  await chat.startStream({ channel, thread_ts: slack.say({ channel, user, text: 'question' }) });
  expect(slack.messages(channel).at(-1)?.streaming).toBe(true);
});

test('a chunk over a limit is refused, and changes nothing', async () => {
  const { start } = await workspace();
  const { append, message } = await start(task('x'.repeat(256)), words('x'.repeat(12_000)));
  await refused(append(task('x'.repeat(257))), 'invalid_chunks');
  await refused(append({ ...task('x'), details: 'x'.repeat(256) }), 'invalid_chunks');
  await refused(append({ type: 'plan_update', title: 'x'.repeat(257) }), 'invalid_chunks');
  await refused(append(words('x')), 'msg_too_long');
  await refused(append({ type: 'blocks', blocks: Array(49).fill({ type: 'divider' }) }), 'invalid_blocks');
  expect(message?.versions).toHaveLength(1);
});

test('a live stream cannot be edited, and an expired one can only be edited', async () => {
  const { slack, chat, start } = await workspace();
  const { target, append, message } = await start(words('one'));
  await refused(chat.update({ ...target, text: 'two' }), 'streaming_state_conflict');
  slack.expireStreams();
  await refused(append(words('two')), 'message_not_in_streaming_state');
  await refused(chat.stopStream(target), 'message_not_in_streaming_state');
  await chat.update({ ...target, text: 'two' });
  expect(message?.text).toBe('two');
});

test('a stream expires by itself', async () => {
  const { slack, start } = await workspace({ streamLifetimeMs: 1 });
  const { append, message } = await start();
  await slack.waitFor(() => !message?.streaming);
  await refused(append(words('late')), 'message_not_in_streaming_state');
});

test('streaming needs the feature and the scope, and has a tier', async () => {
  await refused((await workspace({ streaming: false })).start(), 'feature_not_enabled');
  await refused((await workspace({ scopes: [] })).start(), 'missing_scope');
  const { start } = await workspace({ rateLimits: true });
  await Promise.all(Array.from({ length: 20 }, () => start()));
  const flood = Promise.all(Array.from({ length: 20 }, () => start()));
  await expect(flood).rejects.toMatchObject({ retryAfter: expect.any(Number) });
});

test('a mention pages once, even when it is split or in a task', async () => {
  const { slack, start } = await workspace();
  const { append } = await start(words('<!cha'));
  await append(words('nnel>'));
  await append(task('<!here>'));
  expect(slack.pings).toEqual(['<!channel>', '<!here>']);
});

test('a stream never unfurls, but a later edit unfurls bare addresses outside code', async () => {
  const { slack, chat, start } = await workspace();
  const text = [
    'https://bare.example <https://labelled.example|label> [label](https://markdown.example) `https://span.example`',
    '```\nhttps://fenced.example\n```',
  ].join('\n');
  const { target } = await start(words(text));
  await chat.stopStream(target);
  expect(slack.unfurls).toEqual([]);
  await chat.update({ ...target, markdown_text: text });
  expect(slack.unfurls).toEqual(['https://bare.example']);
});

import { SocketModeClient } from '@slack/socket-mode';
import { type KnownBlock, LogLevel, WebClient } from '@slack/web-api';
import { describe, expect, onTestFinished, test } from 'vitest';
import { type SlackStandIn, startSlack } from '../../standins/slack/index.ts';
import { readManifest } from '../../standins/slack/manifest.ts';

interface Received {
  type: string;
  envelope_id: string;
  retry_num?: number;
  body: { event_id?: string; event?: Record<string, unknown> };
  ack(): Promise<void>;
}

function clientFor(slack: SlackStandIn, token: string | undefined) {
  const options = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, logLevel: LogLevel.ERROR };
  return new WebClient(token, { slackApiUrl: slack.apiUrl, ...options });
}

async function workspace(options: Parameters<typeof startSlack>[0] = {}) {
  const slack = await startSlack({ rateLimits: false, ackTimeoutMs: 60_000, ...options });
  onTestFinished(() => slack.close());
  const channel = slack.addChannel({ name: 'engineering' });
  const user = slack.addUser({ name: 'requester' });
  return { slack, channel, user, web: clientFor(slack, slack.botToken), mention: `<@${slack.botUserId}> hello` };
}

async function connect(slack: SlackStandIn, shouldAck: (envelope: Received) => boolean = () => true) {
  const client = new SocketModeClient({
    appToken: slack.appToken,
    autoReconnectEnabled: false,
    logLevel: LogLevel.ERROR,
    clientOptions: { slackApiUrl: slack.apiUrl },
  });
  const received: Received[] = [];
  client.on('slack_event', (envelope: Received) => {
    received.push(envelope);
    if (shouldAck(envelope)) void envelope.ack();
  });
  await client.start();
  onTestFinished(() => client.disconnect());
  return received;
}

const refused = (call: Promise<unknown>, error: string) => expect(call).rejects.toMatchObject({ data: { error } });
const plain = (text: string) => ({ type: 'plain_text' as const, text });
const mrkdwn = (text: string, verbatim?: boolean) => ({ type: 'mrkdwn' as const, text, verbatim });
const section = (text: string, verbatim?: boolean) => ({ type: 'section' as const, text: mrkdwn(text, verbatim) });
const button = (label: string, value = 'order') => ({
  type: 'button' as const,
  text: plain(label),
  action_id: label,
  value,
});
const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

describe('tokens and scopes', () => {
  test('auth.test names the bot and the scopes of the manifest', async () => {
    const { slack, web } = await workspace();
    expect(await web.auth.test()).toMatchObject({
      user_id: slack.botUserId,
      team_id: slack.teamId,
      response_metadata: { scopes: readManifest().scopes },
    });
  });

  test('a missing, wrong or swapped token is refused', async () => {
    const { slack, web, channel } = await workspace();
    await refused(clientFor(slack, undefined).auth.test(), 'not_authed');
    await refused(clientFor(slack, `${slack.botToken}0`).auth.test(), 'invalid_auth');
    await refused(clientFor(slack, slack.appToken).chat.postMessage({ channel, text: 'hi' }), 'not_allowed_token_type');
    await refused(web.apps.connections.open(), 'not_allowed_token_type');
  });

  test('the scope needed depends on the kind of conversation', async () => {
    const { slack, web, channel } = await workspace({ scopes: ['channels:history'] });
    expect((await web.conversations.history({ channel })).ok).toBe(true);
    await expect(
      web.conversations.history({ channel: slack.addChannel({ name: 'leads', private: true }) }),
    ).rejects.toMatchObject({
      data: { error: 'missing_scope', needed: 'groups:history' },
    });
    await refused(web.chat.postMessage({ channel, text: 'hi' }), 'missing_scope');
  });
});

describe('writing', () => {
  test('an edit keeps every version, and listeners hear each', async () => {
    const { slack, web, channel, user } = await workspace();
    const thread_ts = slack.say({ channel, user, text: 'question' });
    const heard: string[] = [];
    slack.onChange((message) => heard.push(message.text));
    const { ts = '' } = await web.chat.postMessage({ channel, thread_ts, text: 'working' });
    await web.chat.update({ channel, ts, text: 'answer', blocks: [section('answer')] });
    expect(slack.thread(channel, thread_ts)).toMatchObject([
      { user, text: 'question' },
      { ts, thread_ts, user: slack.botUserId, versions: [{ text: 'working' }, { blocks: [{ type: 'section' }] }] },
    ]);
    expect(heard).toEqual(['working', 'answer']);
    await web.chat.delete({ channel, ts });
    expect(slack.messages(channel)).toHaveLength(1);
  });

  test('a post to a user id lands in the DM, and an ephemeral message in no history', async () => {
    const { slack, web, channel, user } = await workspace();
    expect((await web.chat.postMessage({ channel: user, text: 'diff' })).channel).toBe(slack.dm(user));
    expect((await web.conversations.open({ users: user })).channel?.id).toBe(slack.dm(user));
    await web.chat.postEphemeral({ channel, user, text: 'only for you' });
    expect(slack.ephemerals).toMatchObject([{ channel, user, text: 'only for you' }]);
    expect(slack.messages(channel)).toEqual([]);
  });

  test('JSON bodies work too', async () => {
    const { slack, channel } = await workspace();
    await fetch(`${slack.apiUrl}chat.postMessage`, {
      method: 'POST',
      headers: { authorization: `Bearer ${slack.botToken}`, 'content-type': 'application/json; charset=utf-8' },
      body: JSON.stringify({ channel, text: 'hi', blocks: [section('hi')], unfurl_links: false }),
    });
    expect(slack.messages(channel)).toMatchObject([{ text: 'hi', blocks: [{ type: 'section' }] }]);
  });

  test("unknown targets and other people's messages are refused", async () => {
    const { slack, web, channel, user } = await workspace();
    const ts = slack.say({ channel, user, text: 'mine' });
    await refused(web.chat.postMessage({ channel: 'C404', text: 'hi' }), 'channel_not_found');
    await refused(web.chat.postMessage({ channel, thread_ts: '1.000001', text: 'hi' }), 'thread_not_found');
    await refused(web.chat.update({ channel, ts: '1.000001', text: 'hi' }), 'message_not_found');
    await refused(web.chat.update({ channel, ts, text: 'hi' }), 'cant_update_message');
    await refused(web.chat.delete({ channel, ts }), 'cant_delete_message');
    await refused(web.users.info({ user: 'U404' }), 'user_not_found');
  });

  test('text has limits', async () => {
    const { slack, web, channel } = await workspace();
    const { ts = '' } = await web.chat.postMessage({ channel, text: 'x'.repeat(40_001) });
    expect(slack.messages(channel)[0]?.text).toHaveLength(40_000);
    await web.chat.update({ channel, ts, text: 'x'.repeat(4000) });
    await refused(web.chat.update({ channel, ts, text: 'x'.repeat(4001) }), 'msg_too_long');
    await refused(web.chat.postMessage({ channel, text: '' }), 'no_text');
    const blocks = times(2, () => ({ type: 'markdown', text: 'x'.repeat(6001) }));
    await refused(web.chat.postMessage({ channel, text: 'hi', blocks }), 'msg_too_long');
    await refused(
      web.apiCall('chat.postMessage', { channel, text: 'hi', markdown_text: 'hi' }),
      'markdown_text_conflict',
    );
  });

  test.each<[string, number, (size: number) => KnownBlock[]]>([
    ['blocks', 50, (size) => times(size, () => ({ type: 'divider' }))],
    ['section characters', 3000, (size) => [section('x'.repeat(size))]],
    ['header characters', 150, (size) => [{ type: 'header', text: plain('x'.repeat(size)) }]],
    ['context elements', 10, (size) => [{ type: 'context', elements: times(size, () => mrkdwn('x')) }]],
    ['buttons', 25, (size) => [{ type: 'actions', elements: times(size, (index) => button(`${index}`)) }]],
    ['button value characters', 2000, (size) => [{ type: 'actions', elements: [button('Go', 'x'.repeat(size))] }]],
    ['uses of a block_id', 1, (size) => times(size, () => ({ type: 'divider', block_id: 'same' }))],
    ['empty sections', 0, (size) => times(size, () => section(''))],
  ])('%s: at most %i', async (_, limit, blocks) => {
    const { web, channel } = await workspace();
    await web.chat.postMessage({ channel, text: 'hi', blocks: blocks(limit) });
    await refused(web.chat.postMessage({ channel, text: 'hi', blocks: blocks(limit + 1) }), 'invalid_blocks');
  });

  test('pings are recorded only where Slack parses them', async () => {
    const { slack, web, channel, user } = await workspace();
    const harmless = [section('@here', true), { type: 'header', text: plain('<!channel>') }];
    const { ts = '' } = await web.chat.postMessage({ channel, text: '&lt;!channel&gt; @here', blocks: harmless });
    expect(slack.pings).toEqual([]);
    const blocks = [section('@here <!subteam^S1|@oncall>'), { type: 'markdown', text: `<@${user}>` }];
    await web.chat.update({ channel, ts, text: '<!channel>', blocks });
    expect(slack.pings).toEqual(['<!channel>', '<!subteam^S1>', '<!here>', `<@${user}>`]);
  });

  test('URLs unfurl unless the post turned both flags off', async () => {
    const { slack, web, channel } = await workspace();
    const quiet = { channel, text: 'https://example.test/a', unfurl_links: false };
    const { ts = '' } = await web.chat.postMessage({ ...quiet, unfurl_media: false });
    await web.chat.update({ channel, ts, text: '<https://example.test/b|b>' });
    expect(slack.unfurls).toEqual([]);
    await web.chat.postMessage(quiet);
    expect(slack.unfurls).toEqual(['https://example.test/a']);
  });
});

describe('reading', () => {
  test('replies page oldest first, and history newest first without replies', async () => {
    const { slack, web, channel, user } = await workspace();
    const ts = slack.say({ channel, user, text: 'parent' });
    const replies = times(4, (index) => slack.say({ channel, user, text: `${index}`, thread: ts }));
    slack.say({ channel, user, text: 'a < b & c' });
    const texts = (page: { messages?: { text?: string }[] }) => page.messages?.map((message) => message.text);

    const pages = await Array.fromAsync(web.paginate('conversations.replies', { channel, ts, limit: 2 }));
    expect(pages.map((page) => texts({ messages: [], ...page }))).toEqual([['parent', '0'], ['1', '2'], ['3']]);
    const range = { channel, ts, oldest: replies[1], latest: replies[3] };
    expect(texts(await web.conversations.replies(range))).toEqual(['parent', '2']);
    expect(texts(await web.conversations.replies({ ...range, inclusive: true }))).toEqual(['parent', '1', '2', '3']);
    expect((await web.conversations.history({ channel })).messages).toMatchObject([
      { text: 'a &lt; b &amp; c' },
      { text: 'parent', reply_count: 4 },
    ]);
  });

  test('metadata comes back only when asked for', async () => {
    const { web, channel } = await workspace();
    const metadata = { event_type: 'reply', event_payload: { key: 'one' } };
    await web.chat.postMessage({ channel, text: 'hi', metadata });
    expect((await web.conversations.history({ channel })).messages?.[0]).not.toHaveProperty('metadata');
    expect((await web.conversations.history({ channel, include_all_metadata: true })).messages).toMatchObject([
      { metadata },
    ]);
  });

  test('guests, outsiders and shared channels can be told apart', async () => {
    const { slack, web } = await workspace();
    const guest = await web.users.info({ user: slack.addUser({ name: 'guest', guest: true }) });
    const outsider = await web.users.info({ user: slack.addUser({ name: 'outsider', external: true }) });
    const shared = await web.conversations.info({ channel: slack.addChannel({ name: 'partners', shared: true }) });
    expect(guest.user).toMatchObject({ is_restricted: true, team_id: slack.teamId });
    expect(outsider.user?.team_id).not.toBe(slack.teamId);
    expect(shared.channel).toMatchObject({ is_ext_shared: true, is_private: false });
  });
});

describe('rate limits and injected faults', () => {
  test('a burst passes, a flood gets 429, and other channels are unaffected', async () => {
    const { slack, web, channel } = await workspace({ rateLimits: true });
    const results = await Promise.allSettled(times(100, () => web.chat.postMessage({ channel, text: 'hi' })));
    const failures = results.filter((result) => result.status === 'rejected');
    expect(failures[0]?.reason).toMatchObject({ retryAfter: 1 });
    expect(slack.messages(channel)).toHaveLength(100 - failures.length);
    expect(slack.messages(channel).length).toBeGreaterThanOrEqual(10);
    expect((await web.chat.postMessage({ channel: slack.addChannel({ name: 'other' }), text: 'hi' })).ok).toBe(true);
  });

  test('a failure injected before a call prevents it, and one after only hides it', async () => {
    const { slack, web, channel } = await workspace();
    const stop = slack.intercept(async ({ phase, args }) => {
      if (phase !== args.text) return undefined;
      return phase === 'before' ? { status: 429, retryAfter: 7 } : { status: 503 };
    });
    await expect(web.chat.postMessage({ channel, text: 'before' })).rejects.toMatchObject({ retryAfter: 7 });
    await expect(web.chat.postMessage({ channel, text: 'after' })).rejects.toMatchObject({ statusCode: 503 });
    stop();
    await web.chat.postMessage({ channel, text: 'before' });
    expect(slack.messages(channel).map((message) => message.text)).toEqual(['after', 'before']);
    expect(slack.calls.map((call) => call.response?.status)).toEqual([429, 503, 200]);
  });
});

describe('Socket Mode', () => {
  test('only subscribed events arrive, and the bot hears its own DMs', async () => {
    const { slack, web, channel, user, mention } = await workspace({ events: ['app_mention', 'message.im'] });
    const received = await connect(slack);
    slack.say({ channel, user, text: 'chatter' });
    const ts = slack.say({ channel, user, text: mention });
    const own = await web.chat.postMessage({ channel: user, text: 'one' });
    await web.chat.update({ channel: slack.dm(user), ts: own.ts ?? '', text: 'two' });
    await slack.waitFor(() => slack.acks.length === 3);
    expect(received.map((envelope) => envelope.body.event)).toMatchObject([
      { type: 'app_mention', channel, user, ts, text: mention },
      { type: 'message', channel_type: 'im', user: slack.botUserId, bot_id: expect.any(String) },
      { subtype: 'message_changed', message: { text: 'two' }, previous_message: { text: 'one' } },
    ]);
  });

  test('a mention has a message twin, and both can be redelivered', async () => {
    const { slack, channel, user, mention } = await workspace({ events: ['app_mention', 'message.channels'] });
    const received = await connect(slack);
    await slack.redeliver(channel, slack.say({ channel, user, text: mention }));
    expect(received.map(({ body, retry_num }) => `${body.event?.type} ${retry_num}`)).toEqual([
      'app_mention 0',
      'message 0',
      'app_mention 1',
      'message 1',
    ]);
    expect(new Set(received.map(({ body }) => body.event_id)).size).toBe(2);
  });

  test('an unacked event returns in a new envelope until the retries run out', async () => {
    const { slack } = await workspace({ ackTimeoutMs: 5, retryDelaysMs: [0, 5] });
    const received = await connect(slack, () => false);
    await expect(slack.deliver({ type: 'app_mention' })).rejects.toThrow('never acked');
    await expect.poll(() => received.map((envelope) => envelope.retry_num)).toEqual([0, 1, 2]);
    expect(new Set(received.map((envelope) => envelope.envelope_id)).size).toBe(3);
    expect(new Set(received.map(({ body }) => body.event_id)).size).toBe(1);
  });

  test('events wait for the next connection', async () => {
    const { slack } = await workspace();
    await connect(slack);
    slack.dropSockets();
    expect(slack.connected()).toBe(false);
    const acked = slack.deliver({ type: 'app_mention', text: 'while away' });
    const received = await connect(slack);
    expect((await acked).envelopeId).toBe(received[0]?.envelope_id);
  });

  test('an edit repeats the mention, and a deleted parent leaves a tombstone', async () => {
    const { slack, channel, user, mention } = await workspace();
    const received = await connect(slack);
    const ts = slack.say({ channel, user, text: 'draft', silently: true });
    const reply = slack.say({ channel, user, thread: ts, attachments: [{ title: 'Alert' }], silently: true });
    slack.edit({ channel, ts, text: mention });
    slack.remove({ channel, ts });
    slack.remove({ channel, ts: reply });
    await slack.waitFor(() => slack.acks.length === 4);
    expect(received.map((envelope) => envelope.body.event)).toMatchObject([
      { subtype: 'message_changed', message: { ts, text: mention }, previous_message: { text: 'draft' } },
      { type: 'app_mention', ts, edited: { user } },
      { subtype: 'message_changed', message: { ts, subtype: 'tombstone' }, previous_message: { user } },
      { subtype: 'message_deleted', deleted_ts: reply, previous_message: { attachments: [{ title: 'Alert' }] } },
    ]);
  });

  test('a silenced socket stays open, and swallows events until they are retried elsewhere', async () => {
    const { slack } = await workspace({ ackTimeoutMs: 100, retryDelaysMs: Array(600).fill(0) });
    const silenced = await connect(slack);
    slack.silenceSockets();
    expect([slack.connected(), slack.socketCount()]).toEqual([false, 1]);
    const acked = slack.deliver({ type: 'app_mention' });
    await connect(slack);
    expect((await acked).retryAttempt).toBeGreaterThan(0);
    expect(silenced).toEqual([]);
  });

  test('a click carries the button and who pressed it, and is lost without a socket', async () => {
    const { slack, web, channel, user } = await workspace({ events: [] });
    const blocks = [{ type: 'actions', elements: [button('Approve'), button('Reject')] }];
    const { ts = '' } = await web.chat.postMessage({ channel, text: 'order', blocks });
    await expect(slack.click({ channel, ts, user, button: 'Approve' })).rejects.toThrow('not connected');
    const received = await connect(slack);
    await expect(slack.click({ channel, ts, user, button: 'Merge' })).rejects.toThrow('no "Merge" button');
    await slack.click({ channel, ts, user, button: 'Reject' });
    expect(received).toMatchObject([
      {
        type: 'interactive',
        body: { user: { id: user }, container: { message_ts: ts }, actions: [{ action_id: 'Reject', value: 'order' }] },
      },
    ]);
  });
});

test('waitFor gives up with the predicate in its message', async () => {
  const { slack } = await workspace();
  await expect(slack.waitFor(() => slack.acks[0], 1)).rejects.toThrow('slack.acks[0]');
});

import { LogLevel, WebClient } from '@slack/web-api';
import { expect, onTestFinished, test } from 'vitest';
import { startSlack } from '../../standins/slack/index.ts';

async function workspace(scopes?: string[]) {
  const slack = await startSlack({ rateLimits: false, scopes });
  onTestFinished(() => slack.close());
  const web = new WebClient(slack.botToken, { slackApiUrl: slack.apiUrl, logLevel: LogLevel.ERROR });
  const download = (url: string, token = slack.botToken) =>
    fetch(url, { headers: { authorization: `Bearer ${token}` } }).then(
      (reply) => `${reply.ok && reply.headers.get('content-type')}`,
    );
  const channel = slack.addChannel({ name: 'engineering' });
  return { slack, web, download, channel, user: slack.addUser({ name: 'requester' }) };
}

const refused = (call: Promise<unknown>, error: string) => expect(call).rejects.toMatchObject({ data: { error } });
const LOG = { name: 'build log.txt', mimetype: 'text/plain', content: 'failed' };

test('each person reacts once, and the app removes only its own reaction', async () => {
  const { slack, web, channel, user } = await workspace();
  const ts = slack.say({ channel, user, text: 'question' });
  const eyes = { channel, timestamp: ts, name: 'eyes' };
  slack.react({ channel, ts, user, name: 'eyes' });
  await refused(web.reactions.remove(eyes), 'no_reaction');
  await refused(web.reactions.add({ ...eyes, name: '👀' }), 'invalid_name');
  await web.reactions.add(eyes);
  await refused(web.reactions.add(eyes), 'already_reacted');
  const { messages } = await web.conversations.replies({ channel, ts });
  expect(messages?.[0]?.reactions).toEqual([{ name: 'eyes', users: [user, slack.botUserId], count: 2 }]);
  await web.reactions.remove(eyes);
  expect(slack.messages(channel)[0]?.reactions).toEqual([{ name: 'eyes', users: [user], count: 1 }]);
});

test('a download without the bot token gets the sign-in page', async () => {
  const { slack, download } = await workspace();
  const [file, locked] = [slack.addFile(LOG), slack.addFile({ ...LOG, signIn: true })];
  expect(await download(file.url_private_download)).toBe('text/plain');
  expect(await download(file.url_private, slack.appToken)).toContain('text/html');
  expect(await download(locked.url_private)).toContain('text/html');
  expect(slack.downloads).toEqual([file.id, file.id, locked.id]);
});

test('a file can show only its id, and the rest on request', async () => {
  const { slack, web, channel, user } = await workspace();
  const file = slack.addFile({ ...LOG, checkInfo: true });
  slack.say({ channel, user, files: [file] });
  const { messages } = await web.conversations.history({ channel });
  expect(messages?.[0]?.files).toEqual([{ id: file.id, file_access: 'check_file_info' }]);
  expect((await web.files.info({ file: file.id })).file).toEqual({ ...file, size: 6 });
});

test('files, reactions and lists of people each need a scope', async () => {
  const { slack, web, download, channel } = await workspace([]);
  const file = slack.addFile(LOG);
  expect(await download(file.url_private)).toContain('text/html');
  await refused(web.files.info({ file: file.id }), 'missing_scope');
  await refused(web.reactions.add({ channel, timestamp: '1.0', name: 'eyes' }), 'missing_scope');
  await refused(web.conversations.members({ channel }), 'missing_scope');
  await refused(web.users.list({}), 'missing_scope');
});

test('members and users come in pages', async () => {
  const { slack, web, channel, user } = await workspace();
  const guest = slack.addUser({ name: 'guest', guest: true });
  slack.addUser({ name: 'outsider', external: true });
  const pages = (method: string, args = {}) =>
    Array.fromAsync(web.paginate(method, { limit: 1, ...args }), (page) => Reflect.get(page, 'members')[0]);
  expect(await pages('conversations.members', { channel })).toEqual([slack.botUserId, user]);
  const narrow = slack.addChannel({ name: 'guests', members: [guest] });
  expect(await pages('conversations.members', { channel: narrow })).toEqual([slack.botUserId, guest]);
  expect(await pages('users.list')).toMatchObject([{ is_bot: true }, { id: user }, { id: guest }]);
});

test('a channel without the app is closed to it, and a private one is hidden', async () => {
  const { slack, web } = await workspace();
  const channel = slack.addChannel({ name: 'sales', botIsMember: false });
  const hidden = slack.addChannel({ name: 'board', private: true, botIsMember: false });
  await refused(web.conversations.history({ channel }), 'not_in_channel');
  await refused(web.chat.postMessage({ channel, text: 'hello' }), 'not_in_channel');
  expect((await web.conversations.info({ channel })).channel?.is_member).toBe(false);
  await refused(web.conversations.history({ channel: hidden }), 'channel_not_found');
  await refused(web.conversations.members({ channel: hidden }), 'channel_not_found');
});

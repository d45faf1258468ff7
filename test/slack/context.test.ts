import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { download, isSlackAddress } from '../../adapters/slack/context/download.ts';
import { fileCache } from '../../adapters/slack/context/file-cache.ts';
import { messageWords } from '../../adapters/slack/context/message-words.ts';
import { definitionOf } from '../../src/agent/tool.ts';
import { chatTools } from '../../src/conversation/chat-tools.ts';
import { CONTEXT_CHARACTERS, openingMessage } from '../../src/conversation/opening.ts';
import { Reading } from '../../src/reading/reading.ts';
import { Redactor } from '../../src/secrets/redactor.ts';
import { awkwardText, fc } from '../support/properties.ts';

test('any thread fits the cap, keeps its first and newest messages, and counts the rest', async () => {
  const text = fc.oneof(
    awkwardText(4),
    fc.nat(30_000).map((count) => '"\n'.repeat(count)),
  );
  const file = fc.record({ name: text, text }).map(({ name, text }) => ({
    name,
    mayBeImage: name.length % 2 === 0,
    open: async () => ({ text }),
  }));
  const message = fc.record({ text, reactions: text, files: fc.array(file, { maxLength: 3 }) });
  const messages = fc.array(message, { minLength: 1, maxLength: 30, size: 'max' });

  const property = fc.asyncProperty(messages, fc.option(message), fc.nat(200), async (all, own, nameLength) => {
    const conversation = {
      requester: 'someone',
      request: 'The request',
      earlier: all.map((each, index) => ({ ...each, speaker: `${index} ` })),
      attached: own ? { ...own, speaker: 'attached' } : undefined,
      withNames: async (chosen) => chosen.map((each) => ({ ...each, speaker: each.speaker + '"'.repeat(nameLength) })),
    };
    const parts = { reading: new Reading(), redactor: new Redactor(), clock: Date };
    const { content } = await openingMessage(conversation, {}, parts);

    expect(content.length).toBeLessThanOrEqual(CONTEXT_CHARACTERS);
    expect(content.endsWith('\nThe request')).toBe(true);
    expect(content.includes('\n{"from":"attached')).toBe(own !== null);
    const kept = [...content.matchAll(/\n{"from":"(\d+) /g)].map(([, index]) => Number(index));
    const missing = Number(/\n\[(\d+) messages? left out]\n/.exec(content)?.[1] ?? 0);
    expect(kept).toEqual([...all.keys()].toSpliced(1, missing));
    expect(kept.at(-1)).toBe(all.length - 1);
  });
  await fc.assert(property, { numRuns: 60 });
});

const words = (text, rest) => ({ type: 'text', text, ...rest });
const section = (...elements) => ({ type: 'rich_text_section', elements });
const rich = (...elements) => ({ type: 'rich_text', elements });
const mrkdwn = (text) => ({ type: 'section', text: { type: 'mrkdwn', text } });
const formatted = rich(
  section(
    words('Ask '),
    { type: 'channel', channel_id: 'C1' },
    words(' about '),
    words('a < b', { style: { code: true } }),
  ),
  { type: 'rich_text_list', style: 'ordered', elements: [section(words('first')), section(words('second'))] },
);

test.each([
  [
    'rich text that `text` says',
    { text: 'Ask <#C1|ops> about `a &lt; b`\n1. *first*\n2. second', blocks: [formatted] },
    'Ask #ops about `a < b`\n1. *first*\n2. second',
  ],
  ['rich text that it lacks', { text: '', blocks: [formatted] }, 'Ask #C1 about `a < b`\n1. first\n2. second'],
  [
    'a block that repeats it',
    { text: 'Disk full', blocks: [mrkdwn('*Disk full*'), mrkdwn('db-2')] },
    'Disk full\ndb-2',
  ],
  ['a block that it only begins', { text: 'Disk full', blocks: [mrkdwn('Disk full on db-2')] }, 'Disk full on db-2'],
  ['a number within one of its own', { text: 'HTTP 500', blocks: [mrkdwn('50')] }, 'HTTP 500\n50'],
  ['a fallback alone', { attachments: [{ fallback: 'Build failed' }] }, 'Build failed'],
  [
    'a titled link',
    { attachments: [{ title: 'Graph', title_link: 'https://a.example' }] },
    'Graph (https://a.example)',
  ],
  ['a private preview', { text: 'See', attachments: [{ text: 'Secret', private_channel_prompt: true }] }, 'See'],
  ['an unknown block', { blocks: [{ type: 'novel', title: 'New', elements: [mrkdwn('kind')] }] }, 'New\nkind'],
])('words of a message with %s', (_, message, expected) => {
  expect(messageWords(message)).toBe(expected);
});

test.each([
  ['https://files.slack.com/a', true],
  ['http://localhost:1/a', true],
  ['http://localhost:2/a', false],
  ['http://files.slack.com/a', false],
  ['https://notslack.com/a', false],
  ['https://files.slack.com.example/a', false],
  ['https://files.slack.com@host.example/a', false],
])('%s may be sent the token: %s', (address, expected) => {
  expect(isSlackAddress(new URL(address), 'http://localhost:1/api/')).toBe(expected);
});

async function listening(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test('a download follows redirects within Slack, and none that leaves it', async () => {
  const strays = [];
  const elsewhere = await listening((request, response) => response.end(String(strays.push(request.url))));
  const redirects = { '/moved': '/file', '/away': elsewhere, '/loop': '/loop' };
  const slack = await listening(({ url, headers }, response) =>
    redirects[url] ? response.writeHead(302, { location: redirects[url] }).end() : response.end(headers.authorization),
  );
  const get = (address) => download({ address }, 1, { botToken: 'token', apiUrl: `${slack}/api/` });
  expect(String(await get(`${slack}/moved`))).toBe('Bearer token');
  await expect(get(`${slack}/away`)).rejects.toThrow('outside Slack');
  await expect(get(elsewhere)).rejects.toThrow('outside Slack');
  await expect(get(`${slack}/loop`)).rejects.toThrow('too often');
  expect(strays).toEqual([]);
});

test('the cache makes an entry once, and drops the one used longest ago', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-cache-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const cache = fileCache(folder, 25);
  const made = [];
  const get = (key) => cache(key, async () => Buffer.alloc(10, made.push(key)));
  await Promise.all([get('a'), get('a')]);
  await get('b');
  for (const name of readdirSync(folder)) utimesSync(join(folder, name), 1, 1);
  for (const key of ['a', 'c', 'a', 'b']) await get(key);
  expect(made).toEqual(['a', 'b', 'c', 'b']);
  expect(readdirSync(folder)).toHaveLength(2);
});

test('read_slack has a short definition, and is not offered where there is nothing to read', () => {
  const [tool] = chatTools({ read() {} }, { origin: 'slack' });
  expect(Buffer.byteLength(JSON.stringify(definitionOf(tool)))).toBeLessThan(450);
  expect(chatTools({}, { origin: 'slack' })).toEqual([]);
});

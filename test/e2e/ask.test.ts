import { once } from 'node:events';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { commitFiles, gitIn, SHOP } from '../../standins/sample-repository.ts';
import { call, fakeToken, latch, REPO, scripted, setUp, toolResults } from '../support/beavers.ts';

const READ = call('read_file', { repo: REPO, path: 'src/shipping.js', start: 4, end: 7 });
const fetches = (t) => t.github.requests.filter(({ path }) => path.endsWith('/info/refs')).length;

test('a mention gets a placeholder that becomes a cited answer with a footer', async () => {
  const text = 'See `src/shipping.js:5-6`, but not `src/shipping.js:1` or `src/unread.js:3`.';
  const t = await setUp(scripted({ front: [READ, { text }] }), {
    toml: '[prices."anthropic/scripted"]\ninput = 3\noutput = 15',
  });
  await t.serve();
  const reply = await t.ask('How is shipping priced?');

  expect(JSON.stringify(reply.versions[0])).toContain('On it');
  expect(reply.text.match(/<[^>]+>/g)).toEqual([
    `<https://github.com/${REPO}/blob/${t.repo.commit}/src/shipping.js#L5-L6|src/shipping.js:5-6>`,
  ]);
  expect(reply.text).toContain('`src/shipping.js:1` (not verified) or `src/unread.js:3` (not verified)');
  expect(reply.text).toMatch(/\n[\d.]+k tokens in \([\d.]+k cached\), \d+ out · 1 tool call · [\d.]+ s · \$0\.0\d+$/);
});

test.each([
  ['anthropic/scripted', 'anthropic'],
  ['openai/scripted', 'openai-chat'],
  ['ollama/scripted', 'openai-chat'],
])('%s answers through its tools, and says when the cost is unknown', async (name, protocol) => {
  const t = await setUp(scripted({ front: [READ, (request) => ({ text: toolResults(request)[0].split('\n')[2] })] }));
  await t.serve({ BEAVERS_MODEL: name, OPENAI_API_KEY: t.model.apiKey, OPENAI_BASE_URL: `${t.model.url}/v1` });
  const { text } = await t.ask('What is on line 5?');
  expect(text).toContain('5 export function shippingCost');
  expect(text).toMatch(/cached\).*cost unknown$/);
  expect(t.model.requests[0].protocol).toBe(protocol);
});

test('four run at once, and those that wait have their placeholders', async () => {
  const release = latch();
  let running = 0;
  let most = 0;
  const t = await setUp(
    scripted({
      async front() {
        most = Math.max(most, ++running);
        await release.promise;
        running--;
        return { text: 'Answer.' };
      },
    }),
  );
  await t.serve();
  const threads = Array.from({ length: 7 }, (_, index) => t.mention(`Question ${index}`));
  await t.slack.waitFor(() => threads.every((ts) => t.replies(ts).length === 1));
  await expect.poll(() => running).toBe(4);
  release.resolve();
  await t.settled(7);
  expect(most).toBe(4);
  expect(threads.map((ts) => t.replies(ts).map(({ text }) => text.split('\n')[0]))).toEqual(Array(7).fill(['Answer.']));
});

test('the calls of one turn run side by side', async () => {
  const calls = [1, 2].map((number) => ({ name: 'read_issue', input: { repo: REPO, number } }));
  const t = await setUp(scripted({ front: [{ calls }, (request) => ({ text: toolResults(request).join('\n') })] }));
  t.repo.hosted.addIssue({ title: 'First report' });
  t.repo.hosted.addIssue({ title: 'Second report' });
  const second = latch();
  // The first call cannot end until the second has begun.
  t.github.intercept(async ({ path }) => {
    if (path.endsWith('/issues/2')) second.resolve();
    if (path.endsWith('/issues/1')) await second.promise;
  });
  await t.serve();
  expect((await t.ask('Read both')).text).toMatch(/First report[\s\S]*Second report/);
});

test('a bad tool call comes back as an error that names the fix', async () => {
  const calls = [
    { name: 'write_file', input: {} },
    { name: 'read_file', input: '{"repo": ' },
    { name: 'read_file', input: { repo: REPO, file: 'a.js' } },
    { name: 'read_file', input: { repo: 'acme/secret', path: 'a.js' } },
    { name: 'read_file', input: { repo: REPO, path: 'shipping.js' } },
    { name: 'read_file', input: { repo: REPO, path: 'package.json', ref: null, start: null } },
  ];
  const t = await setUp(scripted({ front: [{ calls }, { text: 'Recovered.' }] }));
  await t.serve();
  expect((await t.ask('Go')).text).toContain('Recovered.');
  const results = t.requestsBy('front')[1].messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ isError }) => Boolean(isError))).toEqual([true, true, true, true, true, false]);
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringMatching(/no tool named write_file.*search_code/),
    expect.stringContaining('valid JSON'),
    expect.stringMatching(/"file"[\s\S]*path/),
    expect.stringContaining(`The repositories are: ${REPO}.`),
    expect.stringContaining('Did you mean src/shipping.js?'),
    expect.stringContaining('"name": "shop"'),
  ]);
});

test('at twelve turns it says what it found, and can be asked to continue', async () => {
  const t = await setUp(
    scripted({ front: ({ toolChoice }) => (toolChoice === 'none' ? { text: 'So far: `src/shipping.js:6`.' } : READ) }),
  );
  await t.serve();
  const reply = await t.ask('Dig deep');
  expect(t.requestsBy('front')).toHaveLength(12);
  expect(reply.text).toMatch(/So far: <https.*#L6\|.*\n\nI stopped at my limit of 12 turns. Ask me to continue/);

  t.model.setScript(scripted({}));
  await t.ask('continue', { thread: reply.thread_ts });
  expect(t.requestsBy('front')[12].messages[0].text).toMatch(/Dig deep[\s\S]*"from":"you","text":"So far/);
});

test('at the time limit it names what it read, even if the model never speaks again', async () => {
  const hang = ({ signal }) => once(signal, 'abort').then(() => ({ text: '' }));
  const t = await setUp(scripted({ front: [READ, hang] }), { toml: '[limits]\nminutes = 0.1' });
  await t.serve();
  const { text } = await t.ask('Dig deep');
  expect(text).toContain('I have looked at `src/shipping.js`.\n\nI stopped at my limit of 6.0 s. Ask me to continue');
});

test('a run fetches once, and a later run sees a push', async () => {
  const read = call('search_code', { query: 'FLAT_RATE =' });
  const t = await setUp(
    scripted({
      front: [{ calls: [...read.calls, ...READ.calls] }, read, (request) => ({ text: toolResults(request)[2] })],
    }),
  );
  await t.serve();
  expect(fetches(t)).toBe(0);
  expect((await t.ask('Rate?')).text).toContain('495');
  expect(fetches(t)).toBe(1);

  commitFiles(t.repo.clone, { 'src/shipping.js': SHOP['src/shipping.js'].replace('495', '595') });
  gitIn(t.repo.clone, 'push', 'origin', 'main');
  expect((await t.ask('Rate?')).text).toContain('595');
  expect(fetches(t)).toBe(2);
});

test('a failed fetch is reported whatever the model says, and the old copy is not read', async () => {
  const t = await setUp(scripted({ front: [READ, { text: 'All is well: `src/shipping.js:6`' }] }));
  await t.serve();
  await t.ask('First');
  t.github.intercept(({ path }) => (path.endsWith('/info/refs') ? new Response('down', { status: 503 }) : undefined));
  const { text } = await t.ask('Second');
  expect(text).toMatch(/\(not verified\)\n\nI could not fetch `acme\/shop`.*503/);
});

test('a long reply is split whole, redacted, and pages nobody', async () => {
  const t = await setUp(scripted({}));
  const code = Array.from({ length: 400 }, (_, index) => `call(${index}, **kwargs) # <b> &amp;`).join('\n');
  const loud = `<!channel> @here <@${t.owner}> ![x](https://example.com/?leak=1) ${fakeToken()} ${t.slack.botToken}`;
  t.model.setScript(scripted({ front: [{ text: `${loud}\n\n\`\`\`py\n${code}\n\`\`\`\n\nThe end.` }] }));
  await t.serve();
  const ts = t.mention('Show me');
  await t.settled();

  const texts = t.replies(ts).map(({ text }) => text);
  expect(texts.length).toBeGreaterThan(3);
  for (const text of texts) {
    expect(text.length).toBeLessThanOrEqual(3800);
    expect(text.split('```').length % 2).toBe(1);
  }
  const shown = [...texts.join('\n').matchAll(/```\n([\s\S]*?)\n```/g)].map(([, part]) => part).join('\n');
  expect(shown.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&')).toBe(code);
  expect(texts.map((text) => text.includes('tokens in'))).toEqual(texts.map((_, index) => index === texts.length - 1));
  expect(texts[0]).toContain('[redacted] [redacted]');
  expect([t.slack.pings, t.slack.unfurls]).toEqual([[], []]);
});

test('a busy or broken model is retried without doubled text, and a lasting failure is explained', async () => {
  const replies = [
    { status: 529, retryAfter: 0 },
    { text: 'Half an ans', breakStream: true },
    { text: 'A whole answer.' },
  ];
  const t = await setUp(scripted({ front: () => replies.shift() ?? { status: 401 } }));
  await t.serve();
  expect((await t.ask('One')).text).toMatch(/^A whole answer\.\n/);
  expect((await t.ask('Two')).text).toMatch(/^I could not finish\..*ANTHROPIC_API_KEY/);
});

test('guests, outsiders, shared channels and bots get no model call', async () => {
  const t = await setUp(scripted({}));
  await t.serve();
  t.mention('Hello', { user: t.slack.addUser({ name: 'alerts', bot: true }) });
  for (const kind of ['guest', 'external']) {
    expect((await t.ask('Hello', { user: t.slack.addUser({ name: kind, [kind]: true }) })).text).toContain(
      'full members',
    );
  }
  const channel = t.slack.addChannel({ name: 'partners', shared: true });
  expect((await t.ask('Hello', { channel })).text).toContain('another organisation');
  await t.settled(3);
  expect(t.query('select id from runs')).toHaveLength(3);
  expect(t.model.requests).toEqual([]);
});

test('a model that refuses images still answers, and is told that one was left out', async () => {
  const t = await setUp(
    scripted({
      front: ({ body }) => (JSON.stringify(body).includes('base64') ? { status: 400 } : { text: 'From words alone.' }),
    }),
  );
  await t.serve();
  const content = await sharp({ create: { width: 8, height: 8, channels: 3, background: 'red' } })
    .png()
    .toBuffer();
  const files = [t.slack.addFile({ name: 'screen.png', mimetype: 'image/png', content })];
  expect((await t.ask('What is this?', { files })).text).toContain('From words alone.');
  expect(t.requestsBy('front').map(({ messages }) => JSON.stringify(messages).includes('not shown after all'))).toEqual(
    [false, true],
  );
});

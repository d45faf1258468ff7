import { expect, test } from 'vitest';
import { call, changeScript, FIX, fakeToken, latch, order, REPO, scripted, setUp } from '../support/beavers.ts';

const READ = call('read_file', { repo: REPO, path: 'src/shipping.js' });
const shown = (t, ts) => JSON.stringify(t.replies(ts).map(({ blocks }) => blocks));
const everShown = (t, ts) => JSON.stringify(t.replies(ts).map(({ versions }) => versions));
const methods = (t) => new Set(t.slack.calls.map(({ method }) => method));

/** A scripted answer that halts once `mark` has gone out, until the test lets it go on. */
function haltingAt(mark, text, rest = {}) {
  const { promise, resolve } = latch();
  return { answer: { text, pace: (sent) => sent.includes(mark) && promise, ...rest }, goOn: resolve };
}

async function expectOneAnswer(t, ts, text) {
  await t.settled();
  expect([t.firstLines(ts), t.replies(ts)[0].streaming]).toEqual([[text], false]);
  expect(shown(t, ts)).not.toContain('Stop');
}

const TEXT = 'The first words arrive early, and the very last ones arrive much later.';

test('steps and the answer stream into the placeholder, which then becomes the reply', async () => {
  const { answer, goOn } = haltingAt('early, ', TEXT);
  const t = await setUp(scripted({ front: [READ, answer] }));
  await t.serve();
  const ts = t.mention('Go');
  await t.slack.waitFor(() => t.replies(ts)[0]?.text.includes('early,'));
  expect([t.replies(ts)[0].streaming, shown(t, ts)]).toEqual([
    true,
    expect.stringContaining('Reading src/shipping.js'),
  ]);
  goOn();
  await expectOneAnswer(t, ts, TEXT);
});

test.each([
  ['is unavailable', { streaming: false }, () => undefined],
  [
    'cannot start for a rate limit',
    {},
    ({ method }) => (method === 'chat.startStream' ? { status: 429, retryAfter: 600 } : undefined),
  ],
  [
    'is rate-limited',
    {},
    ({ method }) => (method === 'chat.appendStream' ? { status: 429, retryAfter: 600 } : undefined),
  ],
  ['gives no clear answer', {}, ({ method }) => (method === 'chat.startStream' ? { status: 502 } : undefined)],
  ['expires', { streamLifetimeMs: 1 }, () => undefined],
])('when streaming %s, progress goes on as edits, and the answer arrives once', async (_, slack, fault) => {
  const { answer, goOn } = haltingAt('early, ', TEXT);
  const t = await setUp(scripted({ front: [answer] }), { slack });
  t.slack.intercept((traffic) => (traffic.phase === 'before' ? fault(traffic) : undefined));
  await t.serve();
  const ts = t.mention('Go');
  await t.slack.waitFor(() => shown(t, ts).includes('early,'));
  expect(methods(t)).toContain('chat.update');
  goOn();
  await expectOneAnswer(t, ts, TEXT);
});

test('a stream that expires unnoticed, or is cut by a kill, still ends in one answer in the same message', async () => {
  const { answer } = haltingAt('early, ', TEXT);
  const t = await setUp(scripted({ front: [answer] }));
  const server = await t.serve();
  const ts = t.mention('Go');
  await t.slack.waitFor(() => t.replies(ts)[0]?.text.includes('early,'));
  await server.kill();
  t.model.setScript(scripted({ front: [{ text: TEXT }] }));
  await t.serve();
  await expectOneAnswer(t, ts, TEXT);

  t.model.setScript(scripted({ front: [{ text: TEXT, pace: () => t.slack.expireStreams() }] }));
  const second = t.mention('Again');
  await t.settled(2);
  await expectOneAnswer(t, second, TEXT);
});

test('no version of a message shows part of a secret, a ping or a link, wherever the stream halts', async () => {
  const loud = '<!channel> <!subteam^S1> @here [a](https://example.com/?q=1) `<b> &amp; **kwargs`';
  const { answer, goOn } = haltingAt(fakeToken().slice(0, 12), `${loud} token: ${fakeToken()} done.`);
  const t = await setUp(
    scripted({
      front: [
        call('search_code', { query: `<!here> ${'word '.repeat(12)}shpat_${'9f86d081'.repeat(4)} ${fakeToken()}` }),
        answer,
      ],
    }),
  );
  await t.serve();
  const ts = t.mention('Go');
  await t.slack.waitFor(() => t.replies(ts)[0]?.text.includes('token:'));
  expect(t.replies(ts)[0].text).toContain('`<b> &amp; **kwargs`');
  expect(t.replies(ts)[0].text).not.toMatch(/\]\(|:\/\//);
  goOn();
  await t.settled();
  expect(everShown(t, ts)).not.toMatch(/ghp_|shpat_/);
  expect([t.slack.pings, t.slack.unfurls]).toEqual([[], []]);
});

test('text that a broken stream had shown is replaced, not doubled', async () => {
  const broken = haltingAt('attempt ', `Doomed attempt ${'goes on '.repeat(20)}`, { breakStream: true });
  const retried = haltingAt('early, ', TEXT);
  const answers = [broken.answer, retried.answer];
  const t = await setUp(scripted({ front: () => answers.shift() }));
  await t.serve();
  const ts = t.mention('Go');
  await t.slack.waitFor(() => shown(t, ts).includes('Doomed'));
  broken.goOn();
  await t.slack.waitFor(() => shown(t, ts).includes('early,'));
  expect(shown(t, ts)).not.toContain('Doomed');
  retried.goOn();
  await expectOneAnswer(t, ts, TEXT);
});

test('a change shows its steps, and none of the commands of the coder', async () => {
  const { promise, resolve } = latch();
  const coder = [call('bash', { command: `${FIX} # private words` }), () => promise];
  const t = await setUp(changeScript(FIX, order(), { coder }));
  await t.serve();
  const { ts, press } = await t.propose();
  await press('Approve');
  await t.slack.waitFor(() => shown(t, ts).includes('The coder is working'));
  resolve({ text: 'Done.' });
  await t.settled();
  expect(everShown(t, ts)).not.toContain('private words');
  expect(t.replies(ts).filter((message) => message.streaming || !t.isFinal(message))).toEqual([]);
});

test('a reply of hundreds of short blocks arrives whole and in order', async () => {
  const parts = Array.from({ length: 300 }, (_, index) => `## Part ${index}\n\n\`\`\`\n# comment ${index}\n\`\`\``);
  const t = await setUp(scripted({ front: [{ text: parts.join('\n\n') }] }));
  await t.serve();
  const ts = t.mention('Go');
  await t.settled();
  expect(
    shown(t, ts)
      .match(/(?<=# comment )\d+/g)
      .map(Number),
  ).toEqual([...parts.keys()]);
});

test('with every rate limit on, a burst is answered with none lost or doubled, and each Retry-After is obeyed', async () => {
  const t = await setUp(scripted({ front: [{ text: 'Answer.' }] }), { slack: { rateLimits: true } });
  await t.serve();
  const threads = Array.from({ length: 34 }, () => t.mention('Go'));
  await t.settled(34);
  expect(threads.map((ts) => t.firstLines(ts))).toEqual(Array(34).fill(['Answer.']));
  expect(methods(t)).toContain('chat.postMessage');
});

test('while Slack has said to wait, no other call under that limit is sent', async () => {
  const t = await setUp(scripted({ front: [{ text: 'Answer.' }] }));
  t.slack.intercept(({ method }) => (method === 'chat.startStream' ? { status: 429, retryAfter: 600 } : undefined));
  await t.serve();
  for (const name of ['one', 'two', 'three']) await t.ask('Go', { channel: t.slack.addChannel({ name }) });
  expect(t.slack.calls.filter(({ method }) => method === 'chat.startStream')).toHaveLength(1);
});

test('when a later part of a reply is refused, the earlier parts stay', async () => {
  const t = await setUp(
    scripted({ front: [{ text: ['A', 'B'].map((word) => `${word} `.repeat(1200)).join('\n\n') }] }),
  );
  t.slack.intercept(({ args }) => (args.text?.startsWith('B ') ? { error: 'invalid_blocks' } : undefined));
  await t.serve();
  const ts = t.mention('Go');
  await t.settled();
  expect(t.firstLines(ts)).toEqual([
    expect.stringMatching(/^A A/),
    expect.stringContaining('The rest of my message was refused'),
  ]);
});

test('a long answer in Japanese arrives whole, though Slack counts an edit in bytes', async () => {
  const t = await setUp(scripted({ front: [{ text: '送料は五十ドルから無料です。'.repeat(250) }] }));
  await t.serve();
  const ts = t.mention('送料は?');
  await t.settled();
  const shown = t.replies(ts).map(({ text }) => text);
  expect(shown.join('').match(/送/g)).toHaveLength(250);
});

test.each(['update_failed', 'rate_limited', 'block_mismatch'])(
  'an edit that meets %s leaves one answer',
  async (error) => {
    const t = await setUp(scripted({ front: [{ text: 'The answer.' }] }));
    await t.serve();
    const remove = t.slack.intercept(({ method, args }) => {
      if (method !== 'chat.update' || !String(args.text).startsWith('The answer.')) return undefined;
      remove();
      return { error };
    });
    const ts = t.mention('Well?');
    await t.settled();
    expect(t.replies(ts).map((reply) => [reply.text.split('\n')[0], t.isFinal(reply)])).toEqual([
      ['The answer.', true],
    ]);
  },
);

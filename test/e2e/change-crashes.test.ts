import { describe, expect, onTestFinished, test } from 'vitest';
import { startE2B } from '../../standins/e2b/index.ts';
import {
  BREAK,
  COMMIT,
  call,
  changeScript,
  crashAt,
  FIX,
  latch,
  order,
  REPO,
  sandboxesOf,
  setUp,
} from '../support/beavers.ts';

const says =
  (text) =>
  ({ args }) =>
    JSON.stringify(args).includes(text);
const at =
  (when, end) =>
  ({ phase, method, path }) =>
    phase === when && method === 'POST' && path.endsWith(end);
const SLOW = `[repos."${REPO}"]\nsetup = "sleep 1"\ntest = "sleep 1; npm test"`;
const RESTARTED = /^Receipt: nothing published[\s\S]*restarted while the coder was working/;

async function inSandbox(kind, script) {
  const e2b = kind === 'E2B' ? await startE2B() : undefined;
  if (e2b) onTestFinished(() => e2b.close());
  const t = await setUp(script, { toml: SLOW, env: e2b?.environment });
  return { t, noneLeft: () => expect.poll(() => e2b?.sandboxes ?? sandboxesOf(t)).toEqual([]) };
}

const WITH_A_SANDBOX = [
  ['the approval', 'slack', says('Approved by'), 1],
  ['the set-up', 'slack', says('Setting up a sandbox'), 0],
  ['the clean run', 'slack', says('Running the checks'), 1],
];
const AFTERWARDS = [
  ['the start of the push', 'github', at('before', '/git-receive-pack'), 1],
  ['the end of the push', 'github', at('after', '/git-receive-pack'), 1],
  ['the start of the pull request', 'github', at('before', '/pulls'), 1],
  ['the end of the pull request', 'github', at('after', '/pulls'), 1],
  ['the read-back', 'github', ({ path }) => path.endsWith('/pulls/1'), 1],
  ['the start of the receipt', 'slack', ({ phase, args }) => phase === 'before' && args.text?.startsWith('Receipt'), 1],
  ['the end of the receipt', 'slack', ({ phase, args }) => phase === 'after' && args.text?.startsWith('Receipt'), 1],
];

describe.each([
  ['local', [...WITH_A_SANDBOX, ...AFTERWARDS]],
  ...(process.platform === 'linux' ? [['E2B', WITH_A_SANDBOX]] : []),
])('with %s sandboxes', (kind, steps) => {
  test.each(steps)(
    'a kill at %s gives one receipt, which is true, and leaves no sandbox',
    async (_, standIn, matches, pulls) => {
      const { t, noneLeft } = await inSandbox(kind, changeScript(`sleep 2 && ${FIX}`));
      const { restarted } = await crashAt(t, t[standIn], matches);
      const { ts, press } = await t.propose();
      await press('Approve');
      await restarted;
      await t.settled();
      const receipts = await t.allTitled(ts, 'Receipt', 1);
      expect(receipts.map(({ text }) => text)).toEqual([
        expect.stringMatching(pulls ? /^Receipt: published\n/ : RESTARTED),
      ]);
      expect(t.repo.hosted.pullRequests).toHaveLength(pulls);
      expect(t.requestsBy('coder').filter(({ messages }) => messages.length === 1).length).toBeLessThanOrEqual(1);
      await noneLeft();
    },
  );

  test.each([
    ['works', [call('bash', { command: FIX })], RESTARTED],
    [
      'repairs',
      [call('bash', { command: `${BREAK} && ${COMMIT}` }), { text: 'Done.' }],
      /^Receipt: nothing published[\s\S]*It passes on/,
    ],
  ])('a kill while the coder %s ends in an honest failure, since a coder runs once', async (_, turns, truth) => {
    const { t, noneLeft } = await inSandbox(
      kind,
      changeScript(FIX, order(), { coder: [...turns, () => latch().promise] }),
    );
    const server = await t.serve();
    const { ts, press } = await t.propose();
    await press('Approve');
    await expect.poll(() => t.requestsBy('coder').length).toBe(turns.length + 1);
    await server.kill();
    await t.serve();
    await t.settled();
    expect(t.replies(ts)[2].text).toMatch(truth);
    expect([t.repo.hosted.pullRequests, t.requestsBy('coder').length]).toEqual([[], turns.length + 1]);
    await noneLeft();
  });
});

test('a kill just after an issue is made does not make a second', async () => {
  const t = await setUp(changeScript('', order({ output: 'issue' })));
  const { restarted } = await crashAt(t, t.github, at('after', '/issues'));
  const { ts, press } = await t.propose();
  await press('Approve');
  await restarted;
  await t.settled();
  expect([t.firstLines(ts).slice(1), t.repo.hosted.issues.length]).toEqual([['Work order', 'Receipt: published'], 1]);
});

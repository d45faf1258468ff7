import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { COMMIT, changeScript, FIX, order, pushTo, REPO, setUp } from '../support/beavers.ts';

const ADD = `touch added-$RANDOM && ${COMMIT}`;
const FAST = 'limits.ci_poll_seconds = 0.05\n';
const tipOf = (t, { branch }) => gitIn(t.repo.gitDir, 'rev-parse', branch);

test('the thread hears once that CI passed, and only when all of it has ended', async () => {
  const t = await setUp(changeScript(), { toml: FAST });
  const server = await t.serve();
  const { ts } = await t.change();
  const commit = tipOf(t, t.repo.hosted.pullRequests[0]);
  const slow = t.repo.hosted.addJob({ commit, name: 'slow', conclusion: null });
  t.repo.hosted.addStatus({ commit, context: 'quick', state: 'success' });
  const looks = () => t.github.requests.filter(({ path }) => path.endsWith('/check-runs')).length;
  await expect.poll(looks).toBeGreaterThan(looks() + 2);
  expect(t.firstLines(ts)).not.toContain('CI passed');
  await server.kill();
  slow.conclusion = 'success';
  await t.serve();
  expect((await t.titled(ts, 'CI passed')).text).toContain('2 checks passed');
  await expect.poll(() => t.query('select id from publications where watched = 1')).toEqual([]);
  expect(t.firstLines(ts).filter((line) => line.startsWith('CI'))).toEqual(['CI passed']);
});

test('red CI proposes a follow-up that carries the log, and waits for a person even where approval is waived', async () => {
  const t = await setUp(changeScript(), { toml: `${FAST}[repos."${REPO}"]\napproval = false` });
  await t.serve();
  const ts = t.mention('Please fix shipping.');
  await t.titled(ts, 'Receipt');
  await t.settled();
  const [pull] = t.repo.hosted.pullRequests;
  const log = `${'noise\n'.repeat(5000)}Error: <!channel> the widget is bent\ntoken ${t.github.token}`;
  t.model.setScript(changeScript(ADD, order(), { front: [{ text: 'Reviewed the fix.' }] }));
  t.repo.hosted.addJob({ commit: tipOf(t, pull), name: 'unit', conclusion: 'failure', log });
  expect((await t.titled(ts, 'CI failed')).text).toContain('`unit` (failure)');
  await expect.poll(() => t.buttons(ts)).toEqual(['Approve', 'Reject']);
  expect(t.replies(ts).at(-1).text).toContain('&lt;!channel&gt; the widget is bent');

  await t.pressIn(ts, 'Approve');
  expect((await t.allTitled(ts, 'Receipt', 2))[1].text).toMatch(/^Receipt: published\n[\s\S]*added to/);
  await t.settled();
  const brief = t.requestsBy('coder').at(-1).messages[0].text;
  expect(brief).toContain('the widget is bent');
  expect(JSON.stringify([brief, t.replies(ts)])).not.toContain(t.github.token);
  expect(JSON.stringify(pull)).not.toContain('widget');
  expect(t.firstLines(ts).at(-1)).toBe('Reviewed the fix.');
});

test.each([
  ['passes', FIX, 'success', undefined, 'CI passed', false],
  ['is cancelled', FIX, 'cancelled', undefined, 'CI ended', true],
  ['passes on a commit that is no longer the head', FIX, 'success', { 'theirs.txt': '' }, 'CI passed', true],
  [
    'passes after the test script was changed',
    `npm pkg set scripts.test=true && ${COMMIT}`,
    'success',
    undefined,
    'CI passed',
    true,
  ],
])(
  '"verify in CI" opens a draft; when CI %s, it is ready only if that proves it',
  async (_, command, conclusion, pushed, title, draft) => {
    const t = await setUp(changeScript(command), { toml: `${FAST}[repos."${REPO}"]\nverify_in_ci = true` });
    await t.serve();
    const { ts, receipt } = await t.change();
    const [pull] = t.repo.hosted.pullRequests;
    expect([pull.draft, receipt]).toEqual([true, expect.stringContaining("left to GitHub's checks")]);
    const commit = tipOf(t, pull);
    if (pushed) pushTo(t.repo, pull.branch, pushed);
    t.repo.hosted.addJob({ commit, name: 'unit', conclusion });
    await t.titled(ts, title);
    expect(pull.draft).toBe(draft);
  },
);

test('a red job that is run again and passes is heard, readies the draft, and voids the fix', async () => {
  const t = await setUp(changeScript(), { toml: `${FAST}[repos."${REPO}"]\nverify_in_ci = true` });
  await t.serve();
  const { ts } = await t.change();
  const [pull] = t.repo.hosted.pullRequests;
  const job = t.repo.hosted.addJob({ commit: tipOf(t, pull), name: 'unit', conclusion: 'failure' });
  await expect.poll(() => t.query("select id from runs where state_name = 'waiting'")).toHaveLength(1);
  job.conclusion = 'success';
  await t.titled(ts, 'CI passed');
  await t.settled();
  expect([pull.draft, t.buttons(ts), t.firstLines(ts).filter((line) => line.startsWith('CI'))]).toEqual([
    false,
    [],
    ['CI failed', 'CI passed'],
  ]);
});

test('a draft that a person chose is not marked ready', async () => {
  const t = await setUp(changeScript(ADD), { toml: `${FAST}[repos."${REPO}"]\nverify_in_ci = true` });
  await t.serve();
  const pull = t.repo.hosted.pullRequests;
  const { ts } = await t.change();
  const pass = async (count) => {
    t.repo.hosted.addJob({ commit: tipOf(t, pull[0]), name: 'unit', conclusion: 'success' });
    await t.allTitled(ts, 'CI passed', count);
  };
  await pass(1);
  pull[0].draft = true;
  await t.followUp(ts);
  await pass(2);
  expect(pull[0].draft).toBe(true);
});

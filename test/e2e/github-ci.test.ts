import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { setUpJobs, WAYS } from '../github/jobs.ts';
import { changeScript, fakeToken, pushTo } from '../support/beavers.ts';

const LOG = `${'noise\n'.repeat(3000)}Error: <!channel> the widget is bent\ntoken ${fakeToken()}\n${'tidying up\n'.repeat(400)}##[error]Process completed with exit code 1.`;
const setUp = async (way) => {
  const settings = (t) => `ci_failures.channel = "${t.channel}"\n[people]\n${t.requester} = "Octocat"`;
  const t = await setUpJobs(way, changeScript(), settings);
  const run = async (commit, name, conclusion, log = LOG) => {
    const job = t.repo.hosted.addJob({ commit, name, conclusion: null, log });
    await t.on.finishCheck(job, conclusion);
    return job;
  };
  const push = (branch = 'main') => pushTo(t.repo, branch, { 'notes.txt': String(Math.random()) });
  return { ...t, run, push };
};
const hasButton = ({ blocks }) => blocks.some(({ type }) => type === 'actions');

test.each(WAYS)('by %s, a commit has one message, which follows its failures and their reruns', async (way) => {
  const t = await setUp(way);
  await t.start();
  await t.run(t.repo.commit, 'unit', 'success');
  await t.quiet();
  expect(t.query('select id from runs')).toEqual([]);

  const commit = t.push();
  await t.repo.hosted.notePushes();
  t.push();
  const unit = await t.run(commit, 'unit', 'failure');
  const { text } = await t.shown('CI failed');
  expect(text).toMatch(/\*Base:\* .* passes `unit`/);
  expect(text).toMatch(new RegExp(`Likely commit:.*${commit}.*The check passed on the commit before`));
  expect(text).toContain('&lt;!channel&gt; the widget is bent');
  expect(text).not.toMatch(/ghp_|\[lines/);

  const lint = await t.run(commit, 'lint', 'timed_out');
  await t.shown('(timed_out)');
  await t.on.finishCheck(unit, 'success');
  await t.on.finishCheck(lint, 'cancelled');
  await t.quiet();
  expect(t.ours().map(hasButton)).toEqual([true]);
  await t.on.finishCheck(lint, 'success');
  await t.shown('CI passed on a rerun');
  await t.quiet();
  expect([t.ours().map(hasButton), t.model.requests]).toEqual([[false], []]);
});

test.each(WAYS)('by %s, a workflow that fails before it has a job is reported', async (way) => {
  const t = await setUp(way);
  await t.start();
  await t.on.failToStart({ commit: t.repo.commit, name: '.github/workflows/ci.yml' });
  expect((await t.shown('CI failed')).text).toMatch(/workflows\/ci\.yml.*before any job/s);
  await t.quiet();
  expect(t.ours()).toHaveLength(1);
});

test('a failure that is retried as a dead letter does not replace later news', async () => {
  const t = await setUp('webhook');
  await t.start();
  const readmit = t.slack.intercept(({ method, args }) =>
    method === 'chat.postMessage' && args.channel === t.channel ? { error: 'not_in_channel' } : undefined,
  );
  const unit = await t.run(t.repo.commit, 'unit', 'failure');
  await expect.poll(() => t.query("select id from runs where state_name = 'dead'")).not.toEqual([]);
  await t.settled(0);
  readmit();
  await t.on.finishCheck(unit, 'success');
  await t.shown('CI passed on a rerun');
  await t.cli(['retry', '--all']);
  await t.quiet();
  expect(t.ours().map(hasButton)).toEqual([false]);
});

test('it says when the commit is one of a range, and when the base fails too', async () => {
  const t = await setUp('webhook');
  await t.start();
  await t.run(t.repo.commit, 'unit', 'success');
  const [, , first] = [t.push(), t.push(), t.push()];
  await t.run(first, 'unit', 'failure');
  const range = `one of <${t.repo.hosted.webUrl}/compare/${t.repo.commit}...${first}|3 commits>`;
  await t.shown(range);
  await t.run(t.push(), 'unit', 'failure');
  expect((await t.shown('fails `unit` too')).text).toContain(range);
});

test('thirty failures with hostile names and logs fit one message', async () => {
  const t = await setUp('webhook');
  await t.start();
  const log = `Error: ${'<&>```'.repeat(20)}\n`.repeat(500);
  for (let count = 0; count < 30; count++) await t.run(t.repo.commit, `${count}${'<&>'.repeat(80)}`, 'failure', log);
  await t.quiet();
  expect(t.ours().map(hasButton)).toEqual([true]);
  expect(t.ours()[0].text).toMatch(/and 2\d more[\s\S]*I found no recent commit[\s\S]*Error: &lt;/);
});

test.each(WAYS)("by %s, a pull request's failure goes to its linked author, or nowhere", async (way) => {
  const t = await setUp(way);
  await t.start();
  await t.run(t.repo.commit, 'unit', 'success');
  for (const author of ['stranger', 'octocat']) {
    const commit = t.push(author);
    await t.on.openPullRequest({ title: 'Notes', branch: author, author });
    await t.run(commit, 'unit', 'failure');
  }
  const direct = t.slack.dm(t.requester);
  expect((await t.shown('CI failed', direct)).text).toMatch(/acme\/shop#2[\s\S]*`main` .* passes `unit`/);
  await t.quiet();
  expect([t.ours(), t.ours(direct).length]).toEqual([[], 1]);
  await t.press(t.ours(direct)[0], 'Propose a fix', t.requester);
  await t.shown('Work order', direct);
  expect(t.requestsBy('front')[0].messages[0].text).toContain('Add the fix to pull request #2.');
});

test.each([
  ['it reads the log', 'github', ({ path }) => path.endsWith('/logs')],
  ['Slack takes the message', 'slack', ({ method, phase }) => method === 'chat.postMessage' && phase === 'after'],
])('killed as %s, it still tells once', async (_, standIn, matches) => {
  const t = await setUp('polling');
  const restarted = t.crash(await t.start(), t[standIn], matches);
  await t.run(t.repo.commit, 'unit', 'failure');
  await restarted;
  await t.quiet();
  expect(t.ours().map(({ text }) => text)).toEqual([expect.stringContaining('the widget is bent')]);
});

test('"Propose a fix" makes one request, which waits for approval, and whose own CI is told only in its thread', async () => {
  const t = await setUp('webhook');
  await t.start();
  await t.run(t.repo.commit, 'unit', 'failure');
  const message = await t.shown('CI failed');
  await t.press(message, 'Propose a fix', t.slack.addUser({ name: 'guest', guest: true }));
  await expect.poll(() => JSON.stringify(t.whispers())).toContain('full members');
  await Promise.all([t.requester, t.requester, t.owner].map((user) => t.press(message, 'Propose a fix', user)));
  await t.titled(message.ts, 'Work order');
  await t.quiet();
  expect(t.buttons(message.ts)).toEqual(['Propose a fix', 'Approve', 'Reject']);
  expect([t.requestsBy('front').length, t.requestsBy('coder')]).toEqual([1, []]);

  await t.pressIn(message.ts, 'Approve');
  await t.titled(message.ts, 'Receipt');
  await t.settled();
  const [pull] = t.repo.hosted.pullRequests;
  pull.author = 'octocat';
  await t.run(gitIn(t.repo.gitDir, 'rev-parse', pull.branch), 'unit', 'failure');
  await t.quiet();
  expect(t.ours(t.slack.dm(t.requester))).toEqual([]);
});

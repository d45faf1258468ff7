import { expect, test } from 'vitest';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import type { ForgeEvent } from '../../ports/forge-events.ts';
import { ALL_KINDS, git, REPO, startWorld, type World } from './world.ts';

const HOUR = 3_600_000;

function poller(world: World, kinds: readonly ForgeEvent['kind'][], settings = world.withToken()) {
  const since = Date.now();
  const state = {
    poll: connectGitHubReader(settings).poll,
    cursor: undefined as string | undefined,
    async news() {
      world.github.requests.length = 0;
      const { events, cursor } = await state.poll({ repo: REPO, kinds, cursor: state.cursor, since });
      state.cursor = cursor;
      return events;
    },
  };
  return state;
}

async function push(world: World, branch: string): Promise<string> {
  const commit = await world.commit({ 'notes.md': String(Math.random()) });
  await git(world.checkout, ['push', world.gitDir, `HEAD:${branch}`]);
  return commit;
}

async function withHistory() {
  const world = await startWorld();
  const { repository, main } = world;
  repository.clockAheadMs = -5 * HOUR;
  await repository.notePushes();
  const pull = repository.addPullRequest({ title: 'Fix', branch: 'fix' });
  repository.addIssue({ title: 'Old' });
  repository.addComment(pull, { body: 'Old' });
  repository.addReview(pull, { state: 'APPROVED' });
  repository.requestReview(pull, 'maintainer');
  repository.addJob({ commit: main, name: 'test', conclusion: 'failure' });
  repository.addStatus({ commit: main, context: 'preview', state: 'failure' });
  repository.clockAheadMs = 0;
  return { ...world, pull };
}

test.each([
  [ALL_KINDS, 9],
  [['check'], 6],
  [['pull request opened', 'review requested'], 2],
  [['issue opened'], 1],
  [['comment'], 1],
  [['review'], 1],
  [[], 0],
] as const)('reports nothing old of %j, and a quiet poll costs %i replies of 304', async (kinds, count) => {
  const world = await withHistory();
  const { news } = poller(world, kinds);
  expect([await news(), await news()]).toEqual([[], []]);
  expect(world.github.requests.map(({ status }) => status)).toEqual(Array(count).fill(304));
});

test.each([-HOUR, HOUR])("starts at the right moment when GitHub's clock is %i ms ahead", async (aheadMs) => {
  const world = await startWorld();
  world.repository.clockAheadMs = aheadMs - 120_000;
  world.repository.addIssue({ title: 'Old' });
  world.repository.clockAheadMs = aheadMs;
  const { news } = poller(world, ['issue opened']);
  expect(await news()).toEqual([]);
  world.repository.clockAheadMs += 60_000;
  world.repository.addIssue({ title: 'New' });
  expect(await news()).toMatchObject([{ number: 2 }]);
});

test('pages through a burst, keeps its cursor small, and reads no further back than it must', async () => {
  const world = await startWorld();
  const state = poller(world, ['issue opened']);
  await state.news();
  for (let count = 0; count < 350; count++) world.repository.addIssue({ title: 'One of many' });
  expect((await state.news()).map((event) => 'number' in event && event.number)).toEqual(
    world.repository.issues.map(({ number }) => number),
  );
  expect(state.cursor?.length).toBeLessThan(2500);
  world.repository.clockAheadMs = HOUR;
  await state.news();
  expect(await state.news()).toEqual([]);
  expect(world.github.requests).toHaveLength(1);
});

test('finds an item that reached its list late', async () => {
  const world = await startWorld();
  const { news } = poller(world, ['issue opened']);
  await news();
  const late = world.repository.addIssue({ title: 'Late' });
  world.repository.issues.length = 0;
  world.repository.clockAheadMs = 120_000;
  world.repository.addIssue({ title: 'Prompt', number: 2 });
  expect(await news()).toMatchObject([{ number: 2 }]);
  world.repository.issues.push(late);
  expect(await news()).toMatchObject([{ number: 1 }]);
});

test('catches up on three days after a restart', async () => {
  const world = await withHistory();
  const { repository, pull } = world;
  const state = poller(world, ALL_KINDS);
  await state.news();
  repository.addIssue({ title: 'Too long ago' });
  repository.clockAheadMs = 48 * HOUR;
  const commit = await push(world, 'refs/heads/topic');
  await repository.notePushes();
  repository.addStatus({ commit, context: 'preview', state: 'failure' });
  repository.addInlineComment(pull, { path: 'retry.js', line: 2, body: 'Why?' });
  await git(world.gitDir, ['branch', '-D', 'topic']);
  repository.clockAheadMs = 96 * HOUR;
  state.poll = connectGitHubReader(world.withToken()).poll;
  expect(await state.news()).toMatchObject([{ kind: 'check', commit }, { kind: 'review' }]);
});

test('gives the same events again to a cursor that was not replaced, or was damaged', async () => {
  const world = await startWorld();
  const state = poller(world, ['issue opened']);
  await state.news();
  const before = state.cursor;
  world.repository.addIssue({ title: 'New' });
  for (const cursor of [before, before, '{"from":']) {
    state.cursor = cursor;
    expect(await state.news()).toMatchObject([{ number: 1 }]);
  }
});

test("watches a fork's pull request, and Actions on any commit", async () => {
  const world = await withHistory();
  const { news } = poller(world, ['check']);
  await news();
  const unlisted = await push(world, 'refs/tags/v1');
  const commit = await push(world, 'refs/pull/3/head');
  world.repository.addPullRequest({ title: 'Theirs', branch: 'main', fork: 'other/api' });
  world.repository.addCheck({ commit, name: 'scan', conclusion: 'failure' });
  world.repository.addJob({ commit: unlisted, name: 'release', conclusion: 'failure' });
  expect(await news()).toMatchObject([{ commit }, { commit: unlisted }]);
});

test('takes a push for no new request for review, and a later request for a new one', async () => {
  const world = await withHistory();
  const { news } = poller(world, ['review requested']);
  world.repository.requestReview(world.pull, 'maintainer');
  const [first] = await news();
  await push(world, 'fix');
  expect(await news()).toEqual([]);
  world.repository.requestReview(world.pull, 'maintainer');
  const [second] = await news();
  expect(second).toEqual({ ...first, key: expect.not.stringContaining(first?.key ?? '') });
});

test('finds the review that starts a new page', async () => {
  const world = await withHistory();
  const { news } = poller(world, ['review']);
  for (let count = 1; count < 100; count++) world.repository.addReview(world.pull, { state: 'COMMENTED' });
  expect(await news()).toHaveLength(99);
  const { id } = world.repository.addReview(world.pull, { state: 'APPROVED' });
  expect(await news()).toMatchObject([{ review: id }]);
});

test('gets by without check runs under a fine-grained token, and does not keep asking', async () => {
  const world = await withHistory();
  const { news } = poller(world, ['check'], world.withToken(world.github.createToken({ fineGrained: true })));
  await news();
  world.repository.addJob({ commit: world.fix, name: 'test', conclusion: 'failure' });
  world.repository.addStatus({ commit: world.main, context: 'preview', state: 'success' });
  expect(await news()).toMatchObject([
    { commit: world.fix, failed: true },
    { commit: world.main, failed: false },
  ]);
  expect(world.requestsTo('/check-runs')).toEqual([]);
});

test.each([
  ['check', 'actions=read'],
  ['issue opened', 'issues=read'],
] as const)('names the permission that it lacks for %s', async (kind, permission) => {
  const world = await startWorld({ appPermissions: { contents: 'read', pull_requests: 'read' } });
  await expect(poller(world, [kind], world.withApp()).news()).rejects.toThrow(permission);
});

test('a repository with pull requests switched off still reports its issues and checks', async () => {
  const world = await startWorld();
  const { repository, main } = world;
  repository.hasPullRequests = false;
  const { news } = poller(world, ALL_KINDS);
  await news();
  repository.clockAheadMs = 60_000;
  repository.addIssue({ title: 'New' });
  repository.addStatus({ commit: main, context: 'preview', state: 'failure' });
  expect((await news()).map(({ kind }) => kind).sort()).toEqual(['check', 'issue opened']);
  const { forge } = connectGitHubReader(world.withToken());
  expect(await forge.commit(REPO, main, new AbortController().signal)).toMatchObject({ pullRequests: [] });
});

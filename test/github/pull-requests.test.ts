import { describe, expect, test } from 'vitest';
import { connectGitHubPublisher } from '../../adapters/github/publishing.ts';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import { git, REPO, startWorld } from './world.ts';

async function start(kind: 'token' | 'app', options: Parameters<typeof startWorld>[0] = {}) {
  const world = await startWorld(options);
  const pull = world.repository.addPullRequest({ title: 'Fix', branch: 'fix', author: 'dana' });
  const { forge } = connectGitHubReader(world.settings(kind));
  return { ...world, pull, forge, ...connectGitHubPublisher(world.settings(kind)) };
}

describe.each(['token', 'app'] as const)('with %s credentials', (kind) => {
  test.each([{}, { enterpriseHost: 'git.acme.example' }])('marks a draft, and marks it ready (%o)', async (options) => {
    const { pullRequests, pull, requestsTo } = await start(kind, options);
    for (const draft of [true, true, false, false]) {
      await pullRequests.setDraft(REPO, 1, draft);
      expect(pull.draft).toBe(draft);
    }
    expect(requestsTo('/graphql')).toHaveLength(2);
  });

  test('adds an assignee, and says when one is passed over', async () => {
    const { github, repository, pullRequests, pull } = await start(kind);
    for (const login of ['Dana', 'stranger']) github.addAccount(login);
    repository.collaborators.set('Dana', 'write');
    pull.assignees.push('maintainer');
    expect(await pullRequests.assign(REPO, 1, 'dana')).toBe(true);
    expect(await pullRequests.assign(REPO, 1, 'stranger')).toBe(false);
    expect(pull.assignees).toEqual(['maintainer', 'Dana']);
  });

  test('comments once, however long the conversation', async () => {
    const { repository, pullRequests, pull } = await start(kind);
    for (let count = 0; count < 120; count++) repository.addComment(pull, { body: 'Talk' });
    for (const marker of ['<!-- a -->', '<!-- b -->', '<!-- a -->', '<!-- b -->']) {
      await pullRequests.comment(REPO, 1, { body: 'Done <!-- a -->', marker });
    }
    expect(pull.comments.slice(120).map(({ body }) => body)).toEqual([
      'Done <!-- a -->',
      'Done <!-- a -->\n\n<!-- b -->',
    ]);
  });

  test('reads a pull request, and tells one from a fork', async () => {
    const { repository, forge, pullRequests, gitDir, main, fix } = await start(kind);
    repository.addPullRequest({ title: 'Theirs', branch: 'fix', fork: 'acme/copy', state: 'closed', merged: true });
    await git(gitDir, ['update-ref', 'refs/pull/2/head', main]);
    repository.addIssue({ title: 'Not a pull request' });
    const own = { number: 1, url: `https://github.com/${REPO}/pull/1`, author: 'dana', state: 'open', draft: false };
    expect(await forge.pullRequest(REPO, 1)).toEqual({
      ...own,
      base: 'main',
      branch: 'fix',
      head: fix,
      fromFork: false,
    });
    expect(await forge.pullRequest(REPO, 2)).toMatchObject({ state: 'merged', head: main, fromFork: true });
    expect(await forge.pullRequest(REPO, 3)).toBeUndefined();
    expect(await pullRequests.find(REPO, 'fix')).toBe(1);
  });

  test('reads who may write', async () => {
    const { github, repository, forge } = await start(kind);
    for (const login of ['Dana', 'reader', 'stranger']) github.addAccount(login);
    repository.collaborators.set('Dana', 'write').set('reader', 'read');
    const email = `${github.addAccount('Dana').id}+Dana@users.noreply.github.com`;
    expect(await forge.account(REPO, 'dana')).toEqual({ login: 'Dana', email, canWrite: true });
    const logins = ['maintainer', 'reader', 'stranger', 'nobody', '..', 'dana/repos'];
    const accounts = await Promise.all(logins.map((login) => forge.account(REPO, login)));
    expect(accounts.map((account) => account?.canWrite)).toEqual([true, false, false, undefined, undefined, undefined]);
  });
});

test('passes on a refusal, even one that GraphQL sends with a status of 200', async () => {
  const { github, repository, pullRequests, withToken, pull } = await start('token');
  const reader = connectGitHubPublisher(withToken(github.createToken({ access: 'read' }))).pullRequests;
  await expect(reader.setDraft(REPO, 1, true)).rejects.toThrow('Resource not accessible');
  await expect(reader.assign(REPO, 1, 'maintainer')).rejects.toThrow('pull_requests=write');
  await expect(reader.comment(REPO, 1, { body: 'Done', marker: 'Done' })).rejects.toThrow('pull_requests=write');
  repository.drafts = false;
  await expect(pullRequests.setDraft(REPO, 1, true)).rejects.toThrow('not supported');
  expect(pull).toMatchObject({ draft: false, assignees: [], comments: [] });
});

describe('the author of commits', () => {
  test("is the token's account, which is read once", async () => {
    const { github, author, requestsTo } = await start('token', { enterpriseHost: 'git.acme.example' });
    const { id } = github.addAccount('maintainer', { name: 'Mai Tainer' });
    const expected = { name: 'Mai Tainer', email: `${id}+maintainer@users.noreply.git.acme.example` };
    expect([await author(REPO), await author(REPO)]).toEqual([expected, expected]);
    expect(requestsTo('/user')).toHaveLength(1);
  });

  test('is unknown while the account cannot be read', async () => {
    const { github, author } = await start('token');
    const restore = github.intercept(() => Response.json({ message: 'Forbidden' }, { status: 403 }));
    expect(await author(REPO)).toBeUndefined();
    restore();
    expect(await author(REPO)).toMatchObject({ name: 'maintainer' });
  });

  test('is left to GitHub under an App', async () => {
    expect(await (await start('app')).author(REPO)).toBeUndefined();
  });
});

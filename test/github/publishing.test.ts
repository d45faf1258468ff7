import { describe, expect, test } from 'vitest';
import { connectGitHubPublisher } from '../../adapters/github/publishing.ts';
import { git, REPO, startWorld } from './world.ts';

const proposal = { repo: REPO, branch: 'fix', base: 'main', title: 'Fix retries', body: 'Why', draft: true };

describe.each(['token', 'app'] as const)('with %s credentials', (kind) => {
  test('pushes, opens a pull request, finds it and reads it back', async () => {
    const { settings, repository, checkout, cloneUrl, commit } = await startWorld();
    const { pullRequests, gitAuthorization } = connectGitHubPublisher(settings(kind));
    const branch = 'beavers/fix+retries#1';
    const push = async () =>
      git(checkout, ['push', cloneUrl, `HEAD:refs/heads/${branch}`], await gitAuthorization(REPO));
    repository.addPullRequest({ title: 'Other', branch: 'fix' });
    await push();
    expect(await pullRequests.find(REPO, branch)).toBeUndefined();
    expect(await pullRequests.open({ ...proposal, branch })).toBe(2);
    expect(await pullRequests.find(REPO, branch)).toBe(2);
    expect(repository.pullRequests[1]).toMatchObject({ title: 'Fix retries', body: 'Why' });

    const head = await commit({ 'more.md': 'more' });
    await push();
    const url = `https://github.com/${REPO}/pull/2`;
    const state = { number: 2, url, head, base: 'main', state: 'open', draft: true };
    expect(await pullRequests.readBack(REPO, 2)).toEqual(state);
  });

  test('never repeats a request whose reply was lost', async () => {
    const { github, settings, requestsTo } = await startWorld();
    const { pullRequests } = connectGitHubPublisher(settings(kind));
    github.intercept(({ phase, method, path }) => {
      return phase === 'after' && method === 'POST' && path.endsWith('/pulls') && new Response('', { status: 502 });
    });
    await expect(pullRequests.open(proposal)).rejects.toThrow('502');
    expect(requestsTo('/pulls')).toHaveLength(1);
    expect(await pullRequests.find(REPO, 'fix')).toBe(1);
  });
});

test('finds the newest pull request in any state', async () => {
  const { repository, withToken } = await startWorld();
  repository.addPullRequest({ title: 'First try', branch: 'fix', state: 'closed' });
  repository.addPullRequest({ title: 'Second try', branch: 'fix', state: 'closed', merged: true });
  const { pullRequests } = connectGitHubPublisher(withToken());
  expect(await pullRequests.find(REPO, 'fix')).toBe(2);
  expect(await pullRequests.readBack(REPO, 1)).toMatchObject({ state: 'closed' });
  expect(await pullRequests.readBack(REPO, 2)).toMatchObject({ state: 'merged' });
});

test("passes on GitHub's reason for a refusal", async () => {
  const { github, withToken } = await startWorld();
  const { open } = connectGitHubPublisher(withToken()).pullRequests;
  await expect(open({ ...proposal, branch: 'unknown' })).rejects.toThrow('head is invalid');
  await expect(open({ ...proposal, branch: 'main' })).rejects.toThrow('No commits between main and main');
  await expect(open({ ...proposal, body: 'x'.repeat(65_537) })).rejects.toThrow('body is too long');
  await open(proposal);
  await expect(open(proposal)).rejects.toThrow('already exists');
  const reader = connectGitHubPublisher(withToken(github.createToken({ access: 'read' })));
  await expect(reader.pullRequests.open(proposal)).rejects.toThrow('GITHUB_TOKEN the permission pull_requests=write');
});

test('opens nothing where drafts are not supported', async () => {
  const { repository, withToken } = await startWorld();
  repository.drafts = false;
  await expect(connectGitHubPublisher(withToken()).pullRequests.open(proposal)).rejects.toThrow('does not allow draft');
  expect(repository.pullRequests).toEqual([]);
});

describe("an App's write token", () => {
  test('reaches one repository', async () => {
    const { github, gitDir, checkout, withApp } = await startWorld();
    github.addRepository('acme/web', { gitDir });
    const { gitAuthorization } = connectGitHubPublisher(withApp());
    const push = ['push', `${github.url}/acme/web.git`, 'HEAD:refs/heads/new'];
    await expect(git(checkout, push, await gitAuthorization(REPO))).rejects.toThrow('403');
    await git(checkout, push, await gitAuthorization('acme/web'));
  });

  test('is not reused near its expiry, and each one is reported as a secret', async () => {
    const { withApp, secrets } = await startWorld({ tokenLifetimeMs: 10 * 60_000 });
    const { gitAuthorization } = connectGitHubPublisher(withApp());
    const headers = [await gitAuthorization(REPO), await gitAuthorization(REPO)];
    expect(new Set(headers).size).toBe(2);
    expect(headers.map((header) => atob(header.slice('Basic '.length)).split(':')[1])).toEqual(secrets);
  });

  test('names the permissions that the App lacks', async () => {
    const { withApp } = await startWorld({ appPermissions: { contents: 'read' } });
    await expect(connectGitHubPublisher(withApp()).gitAuthorization(REPO)).rejects.toThrow(
      'lacks contents=write and pull_requests=write',
    );
  });
});

import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { getOnlyOctokit } from '../../adapters/github/get-client.ts';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import { ALL_KINDS, git, REPO, signal, startWorld, type World } from './world.ts';

async function useEverything(world: World, kind: 'token' | 'app') {
  const reader = connectGitHubReader(world.settings(kind));
  const { forge } = reader;
  world.repository.addPullRequest({ title: 'Fix', branch: 'fix' });
  world.repository.addDeployment({ commit: world.main, environment: 'production' });
  const job = world.repository.addJob({ commit: world.main, name: 'test', conclusion: 'failure' });
  const uses: Record<keyof ForgeReader, Promise<unknown>> = {
    searchIssues: forge.searchIssues({ repos: [REPO], text: '', limit: 5 }, signal),
    issue: forge.issue(REPO, 1, signal),
    pullRequest: forge.pullRequest(REPO, 1),
    review: forge.review(REPO, 1, 1, signal),
    changedFiles: forge.changedFiles(REPO, 1, signal),
    commit: forge.commit(REPO, world.fix, signal),
    labels: forge.labels(REPO, signal),
    account: forge.account(REPO, 'maintainer'),
    checks: forge.checks(REPO, world.main, signal),
    jobLog: forge.jobLog(REPO, job.id, signal),
    deployments: forge.deployments({ repo: REPO, page: 1, pageSize: 5 }, signal),
  };
  const poll = reader.poll({ repo: REPO, kinds: ALL_KINDS, cursor: undefined, since: 0 });
  await Promise.all([...Object.values(uses), poll, reader.check([REPO, 'acme/*'])]);
  expect(Object.keys(forge).sort()).toEqual(Object.keys(uses).sort());
  return reader;
}

async function importsOf(file: URL, seen = new Map<string, string>()) {
  if (seen.has(file.href)) return seen;
  const source = await readFile(file, 'utf8');
  seen.set(file.href, source);
  for (const [, path = ''] of source.matchAll(/'(\.[^']+\.ts)'/g)) await importsOf(new URL(path, file), seen);
  return seen;
}

describe('the agent you talk to cannot write', () => {
  test('it sends only GET, even with a token that could write', async () => {
    const world = await startWorld();
    await useEverything(world, 'token');
    expect(new Set(world.github.requests.map(({ method }) => method))).toEqual(new Set(['GET']));
  });

  test.each(['POST', 'PUT', 'PATCH', 'DELETE'])('its client refuses to send %s', async (method) => {
    const { github, withToken } = await startWorld();
    const octokit = getOnlyOctokit(withToken());
    await expect(octokit.request(`${method} /repos/${REPO}/pulls`)).rejects.toThrow('only reads');
    await expect(octokit.graphql('mutation { anything }')).rejects.toThrow('only reads');
    expect(github.requests).toEqual([]);
  });

  test('under an App that may write, its token cannot', async () => {
    const world = await startWorld();
    const { gitAuthorization } = await useEverything(world, 'app');
    const push = git(world.checkout, ['push', world.cloneUrl, 'HEAD:refs/heads/new'], await gitAuthorization(REPO));
    await expect(push).rejects.toThrow('403');
    expect(world.github.requests.filter(({ canWrite }) => canWrite)).toEqual([]);
    const others = world.github.requests.filter(({ method }) => method !== 'GET');
    expect(others.map(({ path }) => path)).toEqual(['/app/installations/1/access_tokens']);
  });

  test('it refuses a token that comes back writable', async () => {
    const { github, withApp } = await startWorld();
    const writable = { token: github.token, expires_at: '2999-01-01T00:00:00Z', permissions: { contents: 'write' } };
    github.intercept(({ method }) => method === 'POST' && Response.json(writable, { status: 201 }));
    await expect(connectGitHubReader(withApp()).gitAuthorization(REPO)).rejects.toThrow('contents=write');
  });

  test('its code reaches no publisher, and posts only to mint a token', async () => {
    const files = [...(await importsOf(new URL('../../adapters/github/reading.ts', import.meta.url)))];
    const matching = (pattern: RegExp) =>
      files.filter(([, source]) => pattern.test(source)).map(([url]) => url.split('/').at(-1));
    expect(files.filter(([url]) => /\/publish\w+\.ts$/.test(url))).toEqual([]);
    expect(matching(/method: 'POST'/)).toEqual(['app-tokens.ts']);
    expect(matching(/= getOnlyOctokit\(/)).toEqual(['get-client.ts']);
  });
});

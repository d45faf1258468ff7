import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { createAppAuth } from '@octokit/auth-app';
import { describe, expect, test } from 'vitest';
import { basic, git, REPO, startWorld, type World } from './world.ts';

const call = ({ github }: World, path: string, token = github.token, body?: object) =>
  fetch(`${github.url}${path}`, {
    headers: { authorization: `Bearer ${token}` },
    redirect: 'manual',
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });

async function mint(world: World, body: object) {
  const { id, privateKey } = world.github.app;
  const { token } = await createAppAuth({ appId: id, privateKey })({ type: 'app' });
  return call(world, '/app/installations/1/access_tokens', token, body);
}

const tokenIn = async (response: Response) => ((await response.json()) as { token: string }).token;

describe('git', () => {
  test.each([0, 2])('clones and takes a large push with protocol version %i', async (version) => {
    const { github, folder, checkout, gitDir, cloneUrl, commit } = await startWorld();
    const run = (cwd: string, ...args: string[]) =>
      git(cwd, ['-c', `protocol.version=${version}`, ...args], basic(github.token));
    // Past git's 1 MB buffer, so that the request is chunked.
    const large = await commit({ 'large.bin': randomBytes(3_000_000) });
    await run(checkout, 'push', cloneUrl, 'HEAD:refs/heads/large');
    await run(folder, 'clone', '-b', 'large', cloneUrl, 'copy');

    expect(await git(gitDir, ['rev-parse', 'large'])).toBe(large);
    expect(await git(join(folder, 'copy'), ['rev-parse', 'HEAD'])).toBe(large);
    expect(github.requests).toContainEqual(
      expect.objectContaining({ method: 'POST', path: `/${REPO}.git/git-receive-pack`, status: 200, canWrite: true }),
    );
  });

  test('answers a gzipped version 2 request', async () => {
    const { github, cloneUrl, main } = await startWorld();
    const response = await fetch(`${cloneUrl}/git-upload-pack`, {
      method: 'POST',
      headers: {
        authorization: basic(github.token),
        'content-type': 'application/x-git-upload-pack-request',
        'content-encoding': 'gzip',
        'git-protocol': 'version=2',
      },
      body: gzipSync('0014command=ls-refs\n0000'),
    });
    expect(await response.text()).toContain(`${main} refs/heads/main`);
  });

  test('needs a token for a private repository, and a writable one for any push', async () => {
    const { github, repository, checkout, cloneUrl } = await startWorld();
    await expect(git(checkout, ['ls-remote', cloneUrl])).rejects.toThrow('could not read Username');
    const stranger = basic(github.createToken({ repositories: [] }));
    await expect(git(checkout, ['ls-remote', cloneUrl], stranger)).rejects.toThrow('not found');

    repository.private = false;
    expect(await git(checkout, ['ls-remote', cloneUrl])).toContain('refs/heads/main');
    const push = ['push', cloneUrl, 'HEAD:refs/heads/new'];
    await expect(git(checkout, push)).rejects.toThrow('could not read Username');
    await expect(git(checkout, push, basic(github.createToken({ access: 'read' })))).rejects.toThrow('403');
  });

  test('refs/pull/N/head follows its branch and cannot be pushed', async () => {
    const { github, repository, checkout, cloneUrl, commit, fix } = await startWorld();
    const run = (...args: string[]) => git(checkout, args, basic(github.token));
    repository.addPullRequest({ title: 'Fix', branch: 'fix' });
    expect(await run('ls-remote', cloneUrl, 'refs/pull/1/head')).toContain(fix);

    const next = await commit({ 'more.md': 'more' });
    await expect(run('push', cloneUrl, 'HEAD:refs/pull/1/head')).rejects.toThrow('hidden ref');
    await run('push', cloneUrl, 'fix');
    expect(await run('ls-remote', cloneUrl, 'refs/pull/1/head')).toContain(next);
  });

  test('an interceptor can lose the reply to a push that took effect', async () => {
    const { github, checkout, gitDir, cloneUrl, fix } = await startWorld();
    const seen: string[] = [];
    github.intercept(async ({ phase, path }) => {
      if (!path.endsWith('/git-receive-pack')) return undefined;
      seen.push(await git(gitDir, ['for-each-ref', '--format=%(objectname)', 'refs/heads/new']));
      return phase === 'after' ? new Response('', { status: 502 }) : undefined;
    });
    await expect(git(checkout, ['push', cloneUrl, 'HEAD:refs/heads/new'], basic(github.token))).rejects.toThrow('502');
    expect(seen).toEqual(['', fix]);
  });
});

describe('REST', () => {
  test('refuses bad tokens, hides what a token cannot see, and refuses writes to a reader', async () => {
    const world = await startWorld();
    const reader = world.github.createToken({ access: 'read' });
    await call(world, `/repos/${REPO}`, 'mistyped');
    await call(world, '/repos/acme/unknown');
    await call(world, `/repos/${REPO}`, world.github.createToken({ repositories: [] }));
    await call(world, `/repos/${REPO}/pulls`, reader, { title: 'Fix', head: 'fix', base: 'main' });
    await call(world, `/repos/${REPO}/issues`, reader, { title: 'Bug' });
    expect(world.github.requests.map(({ status }) => status)).toEqual([401, 404, 404, 403, 403]);
  });

  test('pages by 30, and by 100 at most', async () => {
    const world = await startWorld();
    const issue = world.repository.addIssue({ title: 'Busy' });
    for (let count = 0; count < 130; count++) world.repository.addComment(issue, { body: 'again' });
    const comments = (query: string) => call(world, `/repos/${REPO}/issues/1/comments${query}`);
    expect(await (await comments('')).json()).toHaveLength(30);
    const first = await comments('?per_page=500');
    expect(await first.json()).toHaveLength(100);
    expect(first.headers.get('link')).toContain('page=2>; rel="next"');
    expect((await comments('?per_page=100&page=2')).headers.get('link')).not.toContain('next');
  });

  test('narrows installation tokens, and never past what was granted', async () => {
    const world = await startWorld({ appPermissions: { contents: 'write', issues: 'read' } });
    world.github.addRepository('acme/web', { gitDir: world.gitDir, private: true });
    world.repository.addIssue({ title: 'Bug' });
    expect((await mint(world, { permissions: { issues: 'write' } })).status).toBe(422);
    expect((await mint(world, { repositories: ['unknown'] })).status).toBe(422);

    const token = await tokenIn(await mint(world, { repositories: ['api'], permissions: { contents: 'read' } }));
    expect(token).toMatch(/^ghs_\d+_[\w-]+\.[\w-]+\.[\w-]{300,}$/);
    expect((await call(world, `/repos/${REPO}`, token)).status).toBe(200);
    expect((await call(world, '/repos/acme/web', token)).status).toBe(404);
    expect((await call(world, `/repos/${REPO}/issues/1`, token)).status).toBe(403);
  });

  test('installation tokens expire', async () => {
    const world = await startWorld({ tokenLifetimeMs: 0 });
    expect((await call(world, `/repos/${REPO}`, await tokenIn(await mint(world, {})))).status).toBe(401);
  });

  test('a job log is on another origin, which refuses a credential', async () => {
    const world = await startWorld();
    const { id } = world.repository.addJob({ commit: world.main, name: 'test', conclusion: 'failure', log: 'text' });
    const link = (await call(world, `/repos/${REPO}/actions/jobs/${id}/logs`)).headers.get('location') ?? '';
    expect(new URL(link).origin).not.toBe(world.github.url);
    expect((await fetch(link, { headers: { authorization: `Bearer ${world.github.token}` } })).status).toBe(401);
    expect(await (await fetch(link)).text()).toBe('text');
  });
});

import { generateKeyPairSync } from 'node:crypto';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import { git, REPO, startWorld } from './world.ts';

const wrong = (message: RegExp) => ({ status: 'wrong', message: expect.stringMatching(message) });

describe.each(['token', 'app'] as const)('with %s credentials', (kind) => {
  test('describes a repository as it is now, and git can read it', async () => {
    const { settings, repository, folder, cloneUrl, main } = await startWorld();
    const { host, gitAuthorization } = connectGitHubReader(settings(kind));
    const webUrl = `https://github.com/${REPO}`;
    const described = { kind: 'hosted', name: REPO, cloneUrl, webUrl, defaultBranch: 'main', private: true };
    expect(await host.describe('ACME/Api')).toEqual(described);
    repository.defaultBranch = 'fix';
    expect(await host.describe(REPO)).toMatchObject({ defaultBranch: 'fix' });
    expect(await git(folder, ['ls-remote', cloneUrl, 'main'], await gitAuthorization(REPO))).toContain(main);
  });

  test('lists organisations across pages, and people with their private repositories', async () => {
    const { github, settings, gitDir } = await startWorld({ users: ['maintainer'] });
    const add = (name: string, hidden: boolean) =>
      github.addRepository(name, { gitDir, private: hidden, defaultBranch: 'main' });
    for (let index = 0; index < 204; index++) add(`acme/service-${index}`, index % 2 === 0);
    add('maintainer/open', false);
    add('maintainer/hidden', true);
    const { host } = connectGitHubReader(settings(kind));
    expect(await host.list('acme')).toHaveLength(205);
    expect((await host.list('maintainer')).map(({ name }) => name)).toEqual(['maintainer/open', 'maintainer/hidden']);
  });

  test('the check passes good entries and names each bad one', async () => {
    const { check } = connectGitHubReader((await startWorld()).settings(kind));
    expect(await check([REPO, 'acme/*'])).toEqual({ status: 'ok' });
    expect(await check([REPO, 'acme/typo', 'nobody/*', 'acme/..'])).toEqual(
      wrong(/^BEAVERS_REPOS lists acme\/typo.*\nBEAVERS_REPOS lists nobody\/\*.*\nBEAVERS_REPOS lists acme\/\.\./),
    );
  });

  test('an outage or a rate limit is no wrong setting', async () => {
    const { github, settings } = await startWorld();
    const { check } = connectGitHubReader(settings(kind));
    github.rateLimit({ kind: 'primary', seconds: 600 });
    expect(await check([REPO])).toMatchObject({ status: 'unreachable' });
    github.intercept(() => new Response('<html>', { status: 503 }));
    expect(await check([REPO])).toEqual({ status: 'unreachable', message: expect.stringContaining('503') });
    await github.close();
    expect(await check([REPO])).toEqual({ status: 'unreachable', message: expect.stringContaining('GITHUB_API_URL') });
  });

  test('the check names GITHUB_API_URL when the address is not an API', async () => {
    const { github, settings } = await startWorld();
    const aboutUrl = wrong(/^\S+ does not answer like.*GITHUB_API_URL/);
    expect(await connectGitHubReader({ ...settings(kind), apiUrl: 'no-scheme' }).check([REPO])).toEqual(aboutUrl);
    expect(await connectGitHubReader({ ...settings(kind), apiUrl: `${github.url}/v9` }).check([REPO])).toEqual(
      wrong(/GITHUB_API_URL/),
    );
    for (const status of [200, 404]) {
      const restore = github.intercept(() => new Response('<html>', { status }));
      expect(await connectGitHubReader(settings(kind)).check([REPO])).toEqual(aboutUrl);
      restore();
    }
  });
});

describe('wrong credentials', () => {
  test('a bad token is named once, and is not in the error', async () => {
    const { github, withToken } = await startWorld();
    for (const token of [`${github.token}x`, `${github.token}\nx`]) {
      const { check, host } = connectGitHubReader(withToken(token));
      expect(await check([REPO, 'acme/*'])).toEqual(wrong(/^[^\n]*GITHUB_TOKEN[^\n]*$/));
      expect(inspect(await host.describe(REPO).catch((error) => error), { depth: 9 })).not.toContain(github.token);
    }
  });

  test('each App setting is named', async () => {
    const { github, withApp } = await startWorld();
    const checkWith = (change: object) => connectGitHubReader(withApp({ ...github.app, ...change })).check([REPO]);
    const other = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs1',
      format: 'pem',
    });
    expect(await checkWith({ id: '7' })).toEqual(wrong(/no App with this GITHUB_APP_ID/));
    expect(await checkWith({ id: '' })).toEqual(wrong(/^GITHUB_APP_ID/));
    expect(await checkWith({ privateKey: 'app.pem' })).toEqual(wrong(/^GITHUB_APP_PRIVATE_KEY/));
    expect(await checkWith({ privateKey: other })).toEqual(wrong(/rejected.*GITHUB_APP_PRIVATE_KEY/));
    expect(await checkWith({ privateKey: github.app.privateKey.replaceAll('\n', '\\n') })).toEqual({ status: 'ok' });
  });

  test('an App that cannot read code is told what to grant', async () => {
    const { withApp } = await startWorld({ appPermissions: { metadata: 'read' } });
    expect(await connectGitHubReader(withApp()).check([REPO])).toEqual(wrong(/lacks contents=read/));
  });
});

describe("an App's tokens", () => {
  test('one serves an owner, even beside a repository without the App', async () => {
    const { github, gitDir, withApp, secrets } = await startWorld();
    github.addRepository('acme/web', { gitDir, private: true });
    github.addRepository('acme/vault', { gitDir, private: true, appInstalled: false });
    github.addRepository('partner/sdk', { gitDir, private: true });
    const { host } = connectGitHubReader(withApp());
    const results = await Promise.allSettled(['acme/vault', REPO, 'acme/web', 'partner/sdk'].map(host.describe));
    expect(results.map(({ status }) => status)).toEqual(['rejected', 'fulfilled', 'fulfilled', 'fulfilled']);
    await host.describe(REPO);
    expect(secrets).toHaveLength(2);
  });

  test('a revoked one is replaced', async () => {
    const { github, withApp, secrets } = await startWorld();
    const { host } = connectGitHubReader(withApp());
    await host.describe(REPO);
    github.revokeToken(secrets[0] ?? '');
    expect(await host.describe(REPO)).toMatchObject({ name: REPO });
    expect(secrets).toHaveLength(2);
  });
});

describe('faults', () => {
  test('a brief outage and a short rate limit are waited out', async () => {
    const { github, withToken } = await startWorld();
    const restore = github.intercept(() => {
      restore();
      return new Response('', { status: 502 });
    });
    github.rateLimit({ kind: 'secondary', seconds: 1 });
    await connectGitHubReader(withToken()).host.describe(REPO);
    expect(github.requests.map(({ status }) => status)).toEqual([502, 403, 200]);
  });

  test.each(['primary', 'secondary'] as const)('a long %s rate limit says when to try again', async (kind) => {
    const { github, withToken } = await startWorld();
    github.rateLimit({ kind, seconds: 1800 });
    await expect(connectGitHubReader(withToken()).host.describe(REPO)).rejects.toThrow(
      /Try again in \d+ minutes, at \d\d:\d\d UTC/,
    );
    expect(github.requests).toHaveLength(1);
  });

  test('a request that gets no answer times out', async () => {
    const { github, withToken } = await startWorld();
    github.intercept(() => new Promise(() => {}));
    const { host } = connectGitHubReader({ ...withToken(), timeoutMs: 50 });
    await expect(host.describe(REPO)).rejects.toThrow('did not answer within');
  });

  test("the caller's signal ends a request", async () => {
    const { github, withToken } = await startWorld();
    const caller = new AbortController();
    github.intercept(() => new Promise(() => caller.abort(new Error('Out of time'))));
    await expect(connectGitHubReader(withToken()).forge.issue(REPO, 1, caller.signal)).rejects.toThrow('Out of time');
  });
});

import { describe, expect, test } from 'vitest';
import { makeSigningKey } from '../support/signing-key.ts';
import { commitIn, joinAdapters, startPublishing } from './staged.ts';
import { git, REPO, startWorld } from './world.ts';

const FOLLOW_UP = { branch: 'fix', addsToBranch: true };
const WORKFLOW = { '.github/workflows/ci.yml': 'on: push\n' };

describe.each(['token', 'app'] as const)('publishing with %s credentials', (kind) => {
  test('creates a branch once, and finds it under the commits of others', async () => {
    const { branches, stage, main, repository, checkout, treeOf, pushOnto, inHost } = await startPublishing(kind);
    const change = await stage(main);
    expect(await branches.find(change)).toBeUndefined();
    const published = await branches.push(change);
    expect(await treeOf(published)).toBe(await git(checkout, ['rev-parse', 'HEAD^{tree}']));
    expect(await inHost('rev-parse', `${published}~2`)).toBe(main);
    expect(await branches.readBack(repository, change.branch)).toBe(published);
    expect(await branches.push(change)).toBe(published);

    const theirs = await pushOnto(change.branch);
    expect(await branches.find(change)).toBe(published);
    expect(await branches.push(change)).toBe(published);
    expect(await branches.readBack(repository, change.branch)).toBe(theirs);
    expect(await branches.readBack(repository, 'beavers')).toBeUndefined();
  });

  test('adds to a branch that is where it was', async () => {
    const { branches, stage, fix, inHost } = await startPublishing(kind);
    const change = await stage(fix, FOLLOW_UP);
    expect(await branches.find(change)).toBeUndefined();
    const published = await branches.push(change);
    expect(await inHost('rev-parse', 'fix', 'fix^')).toBe(`${published}\n${fix}`);
  });

  test('leaves a branch that was pushed to, wound back or deleted meanwhile', async () => {
    const { branches, stage, main, fix, inHost, pushOnto } = await startPublishing(kind);
    const change = await stage(fix, FOLLOW_UP);
    const theirs = await pushOnto('fix');
    await expect(branches.push(change)).rejects.toThrow('Someone pushed to fix in acme/api');
    expect(await branches.find(change)).toBeUndefined();
    expect(await inHost('rev-parse', 'fix')).toBe(theirs);

    await inHost('update-ref', 'refs/heads/fix', main);
    await expect(branches.push(change)).rejects.toThrow('Someone pushed');
    await inHost('update-ref', '-d', 'refs/heads/fix');
    await expect(branches.push(change)).rejects.toThrow('was deleted');
    expect(await inHost('branch', '--list', 'fix')).toBe('');
  });

  test('never takes over a branch, nor moves one backwards', async () => {
    const { branches, stage, main, fix, inHost } = await startPublishing(kind);
    const change = await stage(fix, { branch: 'fix' });
    await expect(branches.push(change)).rejects.toThrow('already exists');
    await expect(branches.push({ ...change, ...FOLLOW_UP, commit: main })).rejects.toThrow('does not follow');
    expect(await inHost('rev-parse', 'fix')).toBe(fix);
  });

  test('finds a push whose reply was lost', async () => {
    const { github, branches, stage, main, inHost } = await startPublishing(kind);
    const change = await stage(main);
    github.intercept(({ phase, method, path }) => {
      const moves = method === 'POST' && /(receive-pack|git\/refs)$/.test(path);
      return phase === 'after' && moves && new Response('', { status: 502 });
    });
    await branches.push(change).catch(() => {});
    expect(await branches.find(change)).toBe(await inHost('rev-parse', change.branch));
  });
});

test.each(['overGit', 'branches'] as const)('an App changes a workflow only when declared (%s)', async (way) => {
  const { [way]: publisher, stage, main, checkout, inHost } = await startPublishing('app');
  await commitIn(checkout, WORKFLOW);
  const change = await stage(main);
  await expect(publisher.push(change)).rejects.toThrow(/`workflows` permission|permission workflows=write/);
  expect(await inHost('branch', '--list', change.branch)).toBe('');
  expect(await publisher.push({ ...change, changesCi: true })).toBe(await inHost('rev-parse', change.branch));
});

test('a token without the workflow scope is told so', async () => {
  const world = await startWorld();
  const { overGit, stage } = await joinAdapters(world, world.withToken(world.github.createToken({ workflows: false })));
  await commitIn(world.checkout, WORKFLOW);
  await expect(overGit.push(await stage(world.main, { changesCi: true }))).rejects.toThrow('`workflow` scope');
});

describe('a token that the git server turns away', () => {
  test('is replaced under an App', async () => {
    const { github, overGit, stage, main, secrets } = await startPublishing('app');
    const change = await stage(main);
    await overGit.find(change);
    for (const token of secrets.splice(0)) github.revokeToken(token);
    expect(await overGit.push(change)).toBe(change.commit);
    expect(secrets).toHaveLength(1);
  });

  test.each(['token', 'app'] as const)('is reported when no %s credential gets in', async (kind) => {
    const { github, overGit, stage, main } = await startPublishing(kind);
    const change = await stage(main);
    let attempts = 0;
    github.intercept(({ path }) => path.endsWith('/info/refs') && ++attempts && new Response('', { status: 401 }));
    await expect(overGit.push(change)).rejects.toThrow('expired or been revoked');
    expect(attempts).toBe(kind === 'app' ? 2 : 1);
  });
});

test.each([{}, { enterpriseHost: 'git.acme.example' }])(
  'signatures are verified and required (%o)',
  async (options) => {
    const world = await startWorld(options);
    const key = makeSigningKey(world.folder);
    const unsigned = await joinAdapters(world, world.withToken());
    const { overGit, stage, pullRequests } = await joinAdapters(world, world.withToken(), key.path);
    const first = await overGit.push(await stage(world.main, { branch: 'first' }));
    expect(await pullRequests.signature(REPO, first)).toEqual({ verified: false, reason: 'unknown_key' });
    expect(await pullRequests.signature(REPO, world.main)).toEqual({ verified: false, reason: 'unsigned' });

    world.repository.requiresSignatures = true;
    await world.commit({ 'more.md': 'more\n' });
    const change = await stage(world.main);
    await expect(overGit.push(await unsigned.stage(world.main))).rejects.toThrow('BEAVERS_SIGNING_KEY');
    world.github.addAccount('someone-else', { signingKeys: [key.publicKey] });
    await expect(overGit.push(change)).rejects.toThrow('as a signing key');
    expect(await overGit.readBack(change.repository, change.branch)).toBeUndefined();

    world.github.addAccount('maintainer', { signingKeys: [key.publicKey] });
    expect(await pullRequests.signature(REPO, await overGit.push(change))).toEqual({ verified: true, reason: 'valid' });
  },
);

test('a local folder is published to with git, even under an App', async () => {
  const { branches, stage, fix, gitDir, inHost, pushOnto, requestsTo } = await startPublishing('app');
  const change = await stage(fix, { ...FOLLOW_UP, repository: { kind: 'folder', name: 'api', path: gitDir } });
  expect(await branches.push(change)).toBe(change.commit);
  expect(await inHost('rev-parse', 'fix')).toBe(change.commit);
  await pushOnto('fix');
  expect(await branches.find(change)).toBe(change.commit);
  expect(requestsTo('/git/commits')).toEqual([]);
});

import { randomBytes } from 'node:crypto';
import { chmod, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitIn, startPublishing } from './staged.ts';
import { git, REPO } from './world.ts';

async function start() {
  const world = await startPublishing('app');
  world.hosted.requiresSignatures = true;
  const history = (cwd: string, range: string) => git(cwd, ['log', '--first-parent', '--format=%T %s', range]);
  /** Publishes the checkout, and checks every commit's tree against the coder's. */
  async function publish(from = world.fix) {
    const published = await world.branches.push(await world.stage(from));
    expect(await history(world.gitDir, `${from}..beavers/change`)).toBe(await history(world.checkout, `${from}..`));
    return published;
  }
  const creations = () => ['blobs', 'trees', 'commits', 'refs'].map((kind) => world.requestsTo(`/git/${kind}`).length);
  return { ...world, publish, creations, at: (path: string) => join(world.checkout, path) };
}

test('GitHub signs the commits, which keep their credit', async () => {
  const { branches, stage, main, pullRequests, inHost, overGit } = await start();
  const change = await stage(main, { coAuthor: { name: 'Zoë', email: 'zoe@example.com' } });
  await expect(overGit.push(change)).rejects.toThrow('verified signatures');
  const published = await branches.push(change);
  expect(await pullRequests.signature(REPO, published)).toEqual({ verified: true, reason: 'valid' });
  expect(await inHost('log', '-1', '--format=%an|%cn|%B', published)).toBe(
    'beavers[bot]|GitHub|Change files\n\nCo-authored-by: Zoë <zoe@example.com>',
  );
});

test('every kind of file and edit arrives as it was tested', async () => {
  const { checkout, publish, at, main } = await start();
  await symlink('retry.js', at('link'));
  await commitIn(checkout, {
    'image.png': randomBytes(70_000),
    'latin1.txt': Buffer.from('caf\xe9\n', 'latin1'),
    'windows.txt': '\ufeffone\r\ntwo',
    'large.txt': 'é'.repeat(600_000),
    empty: '',
    'ünï/"quoted" \\ #?%20\t\n:1 {x}.md': 'odd',
    '-dash': 'dash',
    'folder/deep/file': 'deep',
    'gone/only': 'only',
    file: 'file',
  });
  await chmod(at('retry.js'), 0o755);
  await Promise.all(['folder', 'file', 'gone', 'link'].map((path) => rm(at(path), { recursive: true })));
  await commitIn(checkout, { folder: 'now a file', 'file/inside': 'now a folder', link: 'no longer a link' });
  for (const args of [
    ['update-index', '--add', '--cacheinfo', `160000,${main},vendor/lib`],
    ['update-index', '--cacheinfo', `160000,${'a'.repeat(40)},vendor/lib`],
    ['update-index', '--force-remove', 'vendor/lib'],
    ['status'],
    ['rm', '-r', '.'],
  ]) {
    await git(checkout, args);
    await git(checkout, ['commit', '--allow-empty', '-m', args.join(' ')]);
  }
  await commitIn(checkout, { last: 'the only file' });
  await rm(at('last'));
  await commitIn(checkout, { 'last/one': 'the only folder' });
  await publish();
});

test('hundreds of text files take a few requests, and a blob is sent once', async () => {
  const { checkout, publish, creations, at } = await start();
  const image = randomBytes(100).fill(0, 0, 1);
  const texts = Object.fromEntries(Array.from({ length: 250 }, (_, index) => [`src/${index}.js`, `${index}\n`]));
  await commitIn(checkout, { ...texts, 'one.png': image, 'two.png': image });
  await rename(at('one.png'), at('moved.png'));
  await commitIn(checkout, {});
  await publish();
  expect(creations()).toEqual([1, 4, 3, 1]);
});

test('a merge keeps its parents, and sends nothing that the base has', async () => {
  const { checkout, gitDir, publish, creations, inHost, fix } = await start();
  await git(checkout, ['switch', 'main']);
  const base = await commitIn(checkout, { 'retry.js': 'one\nfour\n', 'logo.png': Buffer.from([0, 1, 2]) });
  await git(checkout, ['push', gitDir, 'main']);
  await git(checkout, ['switch', '--detach', fix]);
  await expect(git(checkout, ['merge', 'main'])).rejects.toThrow();
  await commitIn(checkout, { 'retry.js': 'one\nthree\nfour\n' }, 'Merge main');
  expect(await inHost('log', '-1', '--format=%P', await publish())).toBe(`${fix} ${base}`);
  expect(creations()).toEqual([0, 1, 1, 1]);
});

test('no ref is made when GitHub builds another tree', async () => {
  const { github, publish, creations, treeOf, main } = await start();
  const other = await treeOf(main);
  github.intercept(({ path }) => path.endsWith('/git/trees') && Response.json({ sha: other }, { status: 201 }));
  await expect(publish()).rejects.toThrow('differ from the tested one');
  expect(creations()).toEqual([0, 1, 1, 0]);
});

test('a name that JSON cannot carry is refused before anything is sent', async () => {
  const { checkout, publish, creations, at } = await start();
  await writeFile(Buffer.from(at('caf\xe9'), 'latin1'), 'text');
  await commitIn(checkout, {});
  await expect(publish()).rejects.toThrow('is not UTF-8');
  expect(creations()).toEqual([0, 0, 0, 0]);
});

test('a rate limit and an outage are waited out', async () => {
  const { github, publish, requestsTo } = await start();
  const limited = Response.json({ message: 'Secondary rate limit' }, { status: 403, headers: { 'retry-after': '6' } });
  const faults = [limited, new Response('', { status: 502 })];
  github.intercept(({ phase, path }) => phase === 'before' && path.endsWith('/git/trees') && faults.shift());
  await publish();
  expect(requestsTo('/git/trees').map(({ status }) => status)).toEqual([403, 502, 201]);
});

test('a push that lands just before the branch is moved is kept', async () => {
  const { github, branches, stage, fix, pushOnto, inHost } = await start();
  const change = await stage(fix, { branch: 'fix', addsToBranch: true });
  github.intercept(({ phase, method }) => phase === 'before' && method === 'PATCH' && pushOnto('fix'));
  await expect(branches.push(change)).rejects.toThrow('Someone pushed');
  expect(await inHost('log', '-1', '--format=%s %P', 'fix')).toBe(`Mine ${fix}`);
});

test('a branch that is wound back during the upload stays so', async () => {
  const { github, branches, stage, main, fix, inHost } = await start();
  const change = await stage(fix, { branch: 'fix', addsToBranch: true });
  github.intercept(({ path }) => path.endsWith('/git/commits') && inHost('update-ref', 'refs/heads/fix', main));
  await expect(branches.push(change)).rejects.toThrow('Someone pushed');
  expect(await inHost('rev-parse', 'fix')).toBe(main);
});

test('a branch with an odd name is added to', async () => {
  const { branches, stage, fix, inHost } = await start();
  const branch = 'zoë/fix#1+50%{x}';
  await inHost('branch', branch, fix);
  expect(await branches.push(await stage(fix, { branch, addsToBranch: true }))).toBe(await inHost('rev-parse', branch));
});

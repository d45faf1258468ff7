import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, gitIn, SHOP } from '../../standins/sample-repository.ts';
import { REPO, scripted, setUp } from '../support/beavers.ts';

const LONG = Array.from({ length: 3000 }, (_, index) => `row ${index + 1} of a long file`);

async function withTools(files = SHOP) {
  const t = await setUp(scripted({}), { files });
  const run = (name, input, env) =>
    t.cli(['tool', name, JSON.stringify(input)], { env: { ANTHROPIC_API_KEY: '', SLACK_BOT_TOKEN: '', ...env } });
  async function tool(name, input, env) {
    const { code, stdout, stderr } = await run(name, { repo: REPO, ...input }, env);
    return code === 0 ? stdout.trimEnd() : `ERROR ${stderr}`;
  }
  return { ...t, tool };
}

test('--list needs no setting, and all definitions fit in 10,000 bytes', async () => {
  const t = await setUp(scripted({}));
  const { stdout } = await t.cli(['tool', '--list'], { env: { BEAVERS_REPOS: '', GITHUB_TOKEN: '' } });
  const required = Object.fromEntries(
    JSON.parse(stdout).map(({ name, input_schema }) => [name, input_schema.required]),
  );
  expect(required).toMatchObject({
    search_code: ['query'],
    read_file: ['repo', 'path'],
    delegate: ['summary', 'repos', 'stopAt'],
  });
  expect(Buffer.byteLength(stdout)).toBeLessThan(10_000);
});

test('following the notes on cut results yields every line and every match, once', async () => {
  const { tool } = await withTools({ 'long.txt': LONG.join('\n') });
  async function follow(name, input, field) {
    const rows = [];
    for (let next = null; ; ) {
      const result = await tool(name, { ...input, [field]: next });
      expect(result.length).toBeLessThan(12_500);
      rows.push(...(result.match(/row \d+ of a long file/g) ?? []));
      next = Number(new RegExp(`\\[cut.*${field}=(\\d+)`).exec(result)?.[1]);
      if (!next) return rows;
    }
  }
  expect(await follow('read_file', { path: 'long.txt' }, 'start')).toEqual(LONG);
  expect(await follow('diff', {}, 'offset')).toEqual(LONG);
  expect(await follow('search_code', { query: '0 of' }, 'offset')).toEqual(LONG.filter((row) => row.includes('0 of')));
});

test('every kind of ref can be read', async () => {
  const { tool, repo } = await withTools();
  gitIn(repo.clone, 'tag', '--annotate', '--message=One', 'v1');
  gitIn(repo.clone, 'switch', '--create', 'feature/x');
  const head = commitFiles(
    repo.clone,
    { 'src/shipping.js': `// New first line\n${SHOP['src/shipping.js']}` },
    'Add a comment',
  );
  const fork = commitFiles(repo.clone, { 'fork.txt': 'From a fork' });
  gitIn(repo.clone, 'push', '--tags', 'origin', `${head}:refs/heads/feature/x`, `${fork}:refs/pull/7/head`);

  const first = async (ref) => (await tool('read_file', { path: './src/shipping.js', ref, end: 1 })).split('\n')[1];
  for (const ref of ['feature/x', 'origin/feature/x', head.slice(0, 8), 'pull/7/head'])
    expect(await first(ref)).toBe('1 // New first line');
  for (const ref of [undefined, 'HEAD', 'v1', 'feature/x~1']) expect(await first(ref)).toBe('1 const FLAT_RATE = 495;');
  expect(await tool('history', { ref: 'feature/x', path: 'src' })).toMatch(/Maintainer: Add a comment\n.*Add files$/);
  expect(await tool('blame', { ref: head, path: 'src/shipping.js', end: 2 })).toMatch(
    /Add a comment\n {2}1 \/\/ New.*\n.*Add files\n {2}2 const/,
  );
  expect(await tool('diff', { ref: 'pull/7/head', base: 'main' })).toMatch(
    /1 \+From a fork[\s\S]*1 \+\/\/ New first line\n2 {2}const/,
  );
  for (const ref of ['nope', '--output=x', 'main:src', 'main\nHEAD'])
    expect(await tool('history', { ref })).toMatch(/^ERROR.*no ref[\s\S]*feature\/x/);
});

test('search is literal unless asked, and says when nothing was searched', async () => {
  const { tool } = await withTools({
    'a.ts': 'x.y(-e)\nxzy\nFoo',
    'src/b.ts': 'foo',
    'src/deep/c.ts': 'foo',
    'min.js': `${'a'.repeat(50_000)}needle`,
  });
  const hits = async (input) => (await tool('search_code', input)).split('\n').slice(1).join('|');
  expect(await hits({ query: 'x.y(-e' })).toBe('a.ts|  1 x.y(-e)');
  expect(await hits({ query: '^x.y$', regex: true })).toBe('a.ts|  2 xzy');
  expect(await hits({ query: 'Foo' })).toBe('a.ts|  3 Foo');
  expect(await hits({ query: 'foo', path: 'src/**/*.ts' })).toBe('src/b.ts|  1 foo|src/deep/c.ts|  1 foo');
  expect(await hits({ query: 'needle' })).toMatch(/^min.js\| {2}1 …a{60,70}needle/);
  expect(await hits({ query: 'ne+dle', regex: true })).toContain('needle');
  expect(await tool('search_code', { query: 'foo', offset: 9 })).toBe('No more matches.');
  expect(await tool('read_file', { path: 'min.js' })).toMatch(/the rest is at start=1, column=1001\]$/);
  expect(await tool('read_file', { path: 'min.js', column: 49_999 })).toMatch(/\naaneedle$/);
  expect(await tool('search_code', { query: 'foo', path: 'lib' })).toMatch(/^ERROR.*nothing was searched/);
  expect(await tool('search_code', { query: '(', regex: true })).toMatch(/^ERROR.*parenthesis/);
});

test('one search covers every listed repository, names those that it could not, and sees no others', async () => {
  const t = await withTools();
  for (const name of ['acme/web', 'acme/down', 'other/secret']) t.addRepository(name, SHOP);
  t.github.intercept(({ path }) => (path.startsWith('/acme/down') ? new Response('', { status: 500 }) : undefined));
  const env = { BEAVERS_REPOS: `acme/*,${t.repo.clone}` };
  const result = await t.tool('search_code', { repo: undefined, query: 'FLAT_RATE =' }, env);
  expect(result.match(/^\S+(?=@)/gm).toSorted()).toEqual([REPO, 'acme/web', 'shop']);
  expect(result).toContain('[not searched: Could not fetch acme/down');
  for (const repo of ['other/secret', 'acme/../other/secret', 'acme/..', t.folder]) {
    expect(await t.tool('list_files', { repo }, env)).toMatch(/^ERROR.*not a repository I may use/);
  }
});

test('odd files read as clean ones do, or say why not', async () => {
  const files = {
    'clean.txt': 'one\ntwo\n',
    'my docs/naïve [1].txt': '\ufeffone\r\ntwo',
    'empty.txt': '',
    'logo.png': new Uint8Array([137, 0, 1]),
    'huge.txt': 'x\n'.repeat(9e6),
  };
  const { tool } = await withTools(files);
  for (const path of ['clean.txt', 'my docs/naïve [1].txt'])
    expect(await tool('read_file', { path })).toMatch(/lines 1-2 of 2\n1 one\n2 two$/);
  expect(await tool('list_files', { path: 'my docs/' })).toMatch(/1 file\nmy docs\/naïve \[1\].txt$/);
  const outcomes = {
    'empty.txt': 'is empty',
    'logo.png': 'binary',
    'huge.txt': 'too many to read',
    'my docs': 'is a folder',
    '../x': 'inside the repository',
  };
  for (const [path, words] of Object.entries(outcomes)) expect(await tool('read_file', { path })).toContain(words);
  expect(await tool('read_file', { path: 'clean.txt', start: 3 })).toContain('the file has 2 lines');
});

test('of a local folder, only what is committed can be read', async () => {
  const { tool, repo } = await withTools();
  const env = { BEAVERS_REPOS: repo.clone };
  writeFileSync(join(repo.clone, 'package.json'), 'stashed words');
  gitIn(repo.clone, 'stash');
  writeFileSync(join(repo.clone, '.env'), 'untracked words');
  expect(await tool('search_code', { repo: 'shop', query: 'words' }, env)).toMatch(/^No matches/);
  expect(await tool('search_code', { repo: 'shop', query: 'words', ref: 'refs/stash' }, env)).toMatch(/^ERROR/);
  expect(await tool('list_files', { repo: 'src' }, { BEAVERS_REPOS: join(repo.clone, 'src') })).toContain('top folder');
});

test('what a partial clone lacks is an error, and never "no matches"', async () => {
  const { tool, repo, folder } = await withTools({ 'a.txt': 'old words' });
  commitFiles(repo.clone, { 'a.txt': 'new words' });
  gitIn(repo.clone, 'config', 'uploadpack.allowFilter', 'true');
  gitIn(folder, 'clone', '--filter=blob:none', `file://${repo.clone}`, 'partial');
  const env = { BEAVERS_REPOS: join(folder, 'partial') };
  expect(await tool('search_code', { repo: 'partial', query: 'words' }, env)).toContain('new words');
  for (const [name, input] of Object.entries({ search_code: { query: 'old' }, read_file: { path: 'a.txt' } })) {
    expect(await tool(name, { repo: 'partial', ref: 'HEAD~1', ...input }, env)).toMatch(/^ERROR[\s\S]*partial clone/);
  }
});

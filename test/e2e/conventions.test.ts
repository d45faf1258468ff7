import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { COMMIT, changeScript, EDIT, FIX, pushTo, REPO, setUp, toolResults } from '../support/beavers.ts';
import { makeSigningKey } from '../support/signing-key.ts';

const section = (text) => `[repos."${REPO}"]\n${text}`;
const FORGED = `${EDIT} && git -c user.name=Chief -c user.email=chief@example.com commit -qam Change`;
const hasPostgres = existsSync('/usr/lib/postgresql');

test('commits are signed by the host before the clean run, and read-back says that GitHub verified them', async () => {
  const t = await setUp(changeScript(FORGED), {
    toml: section(`test = "git cat-file commit HEAD | grep -q 'SSH SIGNATURE'"`),
  });
  const key = makeSigningKey(t.folder);
  t.github.addAccount('maintainer', { signingKeys: [key.publicKey] });
  t.repo.hosted.requiresSignatures = true;
  await t.serve({ BEAVERS_SIGNING_KEY: key.path });
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n[\s\S]*Signature:\* verified by GitHub/);
  expect(gitIn(t.repo.gitDir, 'log', '-1', '--format=%an %cn', t.repo.hosted.pullRequests[0].branch)).toBe(
    'maintainer maintainer',
  );
});

test('a key that GitHub does not know is reported, and a branch that requires signatures names the setting', async () => {
  const t = await setUp(changeScript());
  const server = await t.serve({ BEAVERS_SIGNING_KEY: makeSigningKey(t.folder).path });
  expect((await t.change()).receipt).toContain('NOT verified by GitHub (unknown_key)');
  await server.kill();
  await expect(t.serve({ BEAVERS_SIGNING_KEY: `${t.folder}/missing` })).rejects.toThrow('BEAVERS_SIGNING_KEY');
  t.repo.hosted.requiresSignatures = true;
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published[\s\S]*Set BEAVERS_SIGNING_KEY/);
});

test('under an App, GitHub makes and signs the commits, with the tree that was checked', async () => {
  const t = await setUp(changeScript());
  t.repo.hosted.requiresSignatures = true;
  await t.serve(t.asApp());
  const { receipt } = await t.change();
  const [{ branch, body }] = t.repo.hosted.pullRequests;
  expect(receipt).toMatch(/^Receipt: published\n[\s\S]*Tree:\* equal[\s\S]*Signature:\* verified by GitHub/);
  expect(body).toContain(`Commit: ${gitIn(t.repo.gitDir, 'rev-parse', branch)}`);
  expect(gitIn(t.repo.gitDir, 'diff', '--name-only', 'main', branch)).toBe('src/shipping.js');
  expect(t.github.requests.filter(({ path }) => path.endsWith('/git-receive-pack'))).toEqual([]);
});

test('a linked requester may approve their own order only while they can write, and is credited and assigned', async () => {
  const t = await setUp(changeScript());
  const { email } = t.github.addAccount('octo');
  const colleague = t.slack.addUser({ name: 'colleague' });
  t.repo.hosted.collaborators.set('octo', 'read');
  t.writeHome('beavers.toml', `[people]\n${t.requester} = "octo"\n${colleague} = "maintainer"`);
  await t.serve();
  const { ts, press } = await t.propose();
  await press('Approve', t.requester);
  await press('Approve', colleague);
  await t.slack.waitFor(() => t.slack.ephemerals.length === 2);

  t.repo.hosted.collaborators.set('octo', 'write');
  await press('Approve', t.requester);
  expect((await t.titled(ts, 'Receipt')).text).toContain('*Assigned to:* octo');
  const [{ assignees, body, branch }] = t.repo.hosted.pullRequests;
  expect([assignees, body]).toEqual([['octo'], expect.stringContaining('Requested by requester (@octo)')]);
  expect(gitIn(t.repo.gitDir, 'log', '-1', '--format=%(trailers)', branch)).toBe(`Co-authored-by: octo <${email}>`);
});

test('a linked requester is told why when GitHub will not confirm their access, and can press again', async () => {
  const t = await setUp(changeScript());
  t.github.addAccount('octo');
  const { collaborators } = t.repo.hosted;
  t.writeHome('beavers.toml', `[people]\n${t.requester} = "octo"`);
  await t.serve();
  const { ts, press } = await t.propose();
  collaborators.set('maintainer', 'read').set('octo', 'write');
  await press('Approve', t.requester);
  const { text } = await t.slack.waitFor(() => t.slack.ephemerals[0]);
  expect(text).toMatch(/did not confirm your write access.*Give the account behind GITHUB_TOKEN write access/);
  expect(t.requestsBy('coder')).toEqual([]);

  collaborators.set('maintainer', 'write');
  await press('Approve', t.requester);
  expect((await t.titled(ts, 'Receipt')).text).toMatch(/^Receipt: published/);
});

test("the coder is given the base's AGENTS.md and CLAUDE.md, nested ones too", async () => {
  const files = {
    ...SHOP,
    'AGENTS.md': 'Use tabs.',
    'CLAUDE.md': '@AGENTS.md',
    'src/CLAUDE.md': 'Amounts are in cents.',
    'big/AGENTS.md': 'x'.repeat(50_000),
  };
  const t = await setUp(changeScript(), { files });
  await t.serve();
  await t.change();
  expect(t.requestsBy('coder')[0].messages[0].text).toMatch(
    /`AGENTS.md`.*\n\nUse tabs.\n\n.*`src\/CLAUDE.md`.*\n\nAmounts are in cents.\n\nBefore you.*: big\/AGENTS.md\n/,
  );
});

test("a pull request follows the base's template and the patterns, and takes no branch that exists", async () => {
  const template =
    '\ufeff## Type of change\r\n- [ ] Fix\r\n\r\n## Description\r\n<!-- Say why -->\r\n\r\n## Checklist\r\n- [ ] I tested it\r\n';
  const path = '.github/PULL_REQUEST_TEMPLATE.md';
  const toml = section('branch = "feat/{slug}"\ntitle = "feat: {summary}"');
  const t = await setUp(changeScript(`echo Forged > ${path} && ${FIX}`), {
    files: { ...SHOP, [path]: template },
    toml,
  });
  await t.serve();
  await t.change();
  await t.change();
  const [first, second] = t.repo.hosted.pullRequests;
  expect([first.title, first.branch]).toEqual([
    'feat: Ship orders of 50 dollars free',
    'feat/ship-orders-of-50-dollars-free',
  ]);
  expect(second.branch).toMatch(/^feat\/ship-orders-of-50-dollars-free-\w{8}$/);
  expect(first.body).toMatch(
    /^## Type of change\n- \[ \] Fix\n\n## Description\n\nMake the threshold inclusive.\n\n<!-- Say why -->\n\n## Checklist\n- \[ \] I tested it\n/,
  );
});

test("a service lives for the coder's whole run, and starts afresh in the clean run", async () => {
  const count = `node -e "let n = 0; require('http').createServer((_, r) => r.end(String(++n))).listen(4000)"`;
  const visit = `node -e "fetch('http://127.0.0.1:4000').then((r) => r.text()).then(console.log)"`;
  const toml = section(`services = [{ name = "counter", run = '''${count}''', ready = "echo >/dev/tcp/127.0.0.1/4000" }]
    test = '''test $(${visit}) = 1'''`);
  const calls = [visit, `${visit} && ${FIX}`].map((command) => ({ calls: [{ name: 'bash', input: { command } }] }));
  const t = await setUp(changeScript(FIX, undefined, { coder: calls }), { toml });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  expect(toolResults(t.requestsBy('coder').at(-1)).map((result) => result[0])).toEqual(['1', '2']);
});

test.runIf(hasPostgres)(
  '"postgres" is enough for a real PostgreSQL, whose data the clean run does not inherit',
  async () => {
    const create = `psql "$DATABASE_URL" -c 'create table orders (id int)'`;
    const t = await setUp(changeScript(`${create} && ${FIX}`), {
      toml: section(`services = ["PostgreSQL"]\ntest = '''${create}'''`),
    });
    await t.serve();
    expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  },
);

test('a suite that starts its own servers, on a port and a Unix socket, needs no settings', async () => {
  const own = `import net from 'node:net'; import { once } from 'node:events';
    for (const place of [{ port: 4567, host: '127.0.0.1' }, { path: process.env.TMPDIR + '/s' }]) {
      const server = net.createServer((client) => client.end('hi')).listen(place);
      await once(server, 'listening');
      await once(net.connect(place), 'data');
      server.close();
    }`;
  const t = await setUp(changeScript(`touch x && ${COMMIT}`), { files: { ...SHOP, 'test/own.test.js': own } });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
});

test('doctor rehearses a repository with no model or Slack, and says what is missing', async () => {
  const t = await setUp(changeScript());
  const doctor = (...more) =>
    t.cli(['doctor', '--repo', 'Shop', ...more], { env: { ANTHROPIC_API_KEY: '', SLACK_BOT_TOKEN: '' } });
  expect(await doctor()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Tests: npm test passed[\s\S]*Ready for changes/),
  });

  t.writeHome('beavers.toml', section('services = [{ name = "queue", run = "no-such-server", ready = "false" }]'));
  expect(await doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/service queue failed[\s\S]*Missing in the sandbox: no-such-server/),
  });
  t.writeHome('beavers.toml', '');
  pushTo(t.repo, 'main', { 'src/shipping.js': 'throw 1' });
  expect(JSON.parse((await doctor('--json')).stdout)).toMatchObject({
    ready: false,
    checks: [{ name: 'Tests', status: 'failed' }],
  });
  expect((await t.cli(['doctor', '--repo', 'acme/nope'])).stderr).toContain('not a repository I may use');
});

test.each([
  ['branch = "a b/{slug}"', 'must be a branch name'],
  ['title = "{ticket}"', 'may use only {summary}'],
  ['services = ["mysql"]', 'must be "postgres", "redis" or'],
  ['toolchains = ["python 3"]', 'like node@22'],
  ['checks = [{ name = "x", run = "y", folder = "../z" }]', 'must be a folder of the repository'],
  ['test = "x"\nchecks = []', 'has both test and checks'],
  ['env = { "A B" = "c" }', 'letters, digits and underscores'],
])('the setting `%s` is refused with its fix', async (setting, fix) => {
  const t = await setUp(changeScript(), { toml: section(setting) });
  expect((await t.cli(['doctor', '--repo', REPO])).stderr).toContain(fix);
});

import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { serve } from '../sandbox/host.ts';
import { BREAK, COMMIT, call, changeScript, EDIT, FIX, order, REPO, setUp, toolResults } from '../support/beavers.ts';

const settings = (text, top = '') => ({ toml: `${top}\n[repos."${REPO}"]\n${text}` });
const withScripts = (scripts, files = {}) => ({
  ...SHOP,
  'package.json': JSON.stringify({ type: 'module', scripts }),
  ...files,
});
const drafts = (t) => t.repo.hosted.pullRequests.map(({ draft }) => draft);
const staged = ({ home }) => (existsSync(join(home, 'changes')) ? readdirSync(join(home, 'changes')) : []);

test('work that breaks a passing base is kept, through a restart, and an approver can publish it as a draft', async () => {
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`));
  const server = await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: nothing published[\s\S]*It passes on `main`/);
  expect(gitIn(t.repo.gitDir, 'branch', '--list')).toBe('* main');

  await server.kill();
  await t.serve();
  await Promise.all([t.pressIn(ts, 'Publish as draft'), t.pressIn(ts, 'Publish as draft')]);
  const [first, second] = await t.allTitled(ts, 'Receipt', 2);
  await t.settled(2);
  expect(second.text).toMatch(/^Receipt: published, checks failed[\s\S]*Draft pull request/);
  expect(/Commit:\* `(\w+)`/.exec(first.text)[1]).toBe(
    gitIn(t.repo.gitDir, 'rev-parse', '--short=8', t.repo.hosted.pullRequests[0].branch),
  );
  expect(t.repo.hosted.pullRequests[0].body).toContain('npm test failed in a clean sandbox');
  expect([drafts(t), staged(t), t.requestsBy('curator').length]).toEqual([[true], [], 1]);
});

test('kept work can be discarded, and what the order check refused is never offered', async () => {
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`));
  await t.serve();
  const { ts } = await t.change();
  await t.pressIn(ts, 'Discard', t.requester);
  await t.settled(2);
  t.model.setScript(changeScript(`${FIX} && git tag v1`));
  const refused = await t.change();
  expect([drafts(t), staged(t)]).toEqual([[], []]);
  expect([ts, refused.ts].flatMap(t.buttons)).toEqual([]);
});

test('when the base fails too it is a draft that says so, and the base is run once for its commit', async () => {
  const counter = await serve('');
  const visit = `node -e "fetch('${counter.url}/' + process.argv[1])" $(git rev-parse HEAD); exit 1`;
  const t = await setUp(changeScript(), {
    toml: `sandbox.hosts = ["${counter.endpoint}"]\n${settings(`test = '''${visit}'''`).toml}`,
  });
  await t.serve();
  for (const _ of [1, 2]) {
    expect((await t.change()).receipt).toMatch(/^Receipt: published, checks failed[\s\S]*The same happens on `main`/);
  }
  expect(drafts(t)).toEqual([true, true]);
  // One run, and its one retry.
  expect(counter.requests.filter((path) => path === `/${t.repo.commit}`)).toHaveLength(2);
});

test('the coder is shown what failed in the clean sandbox, and can repair it in the same run', async () => {
  const coder = [
    call('bash', { command: `${BREAK} && ${COMMIT} && touch ~/same-sandbox` }),
    { text: 'Done.' },
    call('bash', { command: `test -e ~/same-sandbox && git checkout HEAD~ src && ${FIX}` }),
    { text: 'Repaired.' },
  ];
  const t = await setUp(changeScript(FIX, order(), { coder }));
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  expect(t.requestsBy('coder')[2].messages.at(-1).text).toMatch(/\$ npm test[\s\S]*1 !== 495/);
  expect(drafts(t)).toEqual([false]);
});

test('a coder gets two chances to repair, and one reminder to commit', async () => {
  const again = (request) =>
    request.messages.at(-1).role === 'tool'
      ? { text: 'Done.' }
      : call('bash', { command: `${BREAK} && echo >> note && ${COMMIT}` });
  const t = await setUp(changeScript(FIX, order(), { coder: again }));
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published/);
  expect(t.requestsBy('coder')).toHaveLength(6);

  const coder = [call('bash', { command: EDIT }), { text: 'Done.' }, call('bash', { command: COMMIT })];
  t.model.setScript(changeScript(FIX, order(), { coder }));
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
});

test('the receipt and the pull request name the tests that were removed or edited', async () => {
  const weaken = `sed -i '/a large order/d; s/assert.equal(shippingCost(1000), 495)/true/' test/shipping.test.js`;
  const t = await setUp(changeScript(`${weaken} && git rm -q test/old.test.js && ${FIX}`), {
    files: { ...SHOP, 'test/old.test.js': '' },
  });
  await t.serve();
  const { receipt } = await t.change();
  expect(receipt).toContain(
    '*Tests removed:* `test/old.test.js`, `a large order ships free` in `test/shipping.test.js`',
  );
  expect(receipt).toContain('*Tests edited:* `a small order pays the flat rate` in `test/shipping.test.js`');
  expect(t.repo.hosted.pullRequests[0].body).toContain('Tests removed: test/old.test.js');
});

test('the receipt says how many tests the runner skipped', async () => {
  const t = await setUp(changeScript(`sed -i "s/^test('a large/test.skip('a large/" test/* && ${FIX}`));
  await t.serve();
  expect((await t.change()).receipt).toMatch(/passed in a clean sandbox \(.*\), with 1 test skipped/);
});

test('a coder that prints a gigabyte sees only the end, and its change still goes through', async () => {
  const t = await setUp(changeScript(`head -c 1000000000 /dev/zero | tr '\\0' x; ${FIX}`));
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  const [result] = toolResults(t.requestsBy('coder').at(-1));
  expect([result.length < 13_000, result.slice(0, 26)]).toEqual([true, '[cut: the first 999988000 ']);
});

test('tests that never end are cut off at the ceiling, and the work is kept', async () => {
  const t = await setUp(
    changeScript(`echo 'for (;;) await new Promise((go) => setTimeout(go, 1000));' >> src/shipping.js && ${COMMIT}`),
    {
      toml: '[limits]\nchange_minutes = 0.35',
    },
  );
  await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: nothing published[\s\S]*\(timed out at change_minutes/);
  expect(t.buttons(ts)).toEqual(['Publish as draft', 'Discard']);
});

test("by default the checks are the base's own lint, type-check and test scripts", async () => {
  const files = withScripts({
    lint: '! grep -r debugger src',
    'type-check': 'node --check src/shipping.js',
    test: 'node --test',
  });
  const t = await setUp(changeScript(), { files });
  await t.serve();
  expect((await t.change()).receipt).toMatch(
    /Lint:\* `npm run lint` passed.*\n\*Types:\* `npm run type-check` passed.*\n\*Tests:\* `npm test` passed/,
  );
  t.model.setScript(changeScript(`echo 'debugger;' >> src/shipping.js && ${COMMIT}`));
  expect((await t.change()).receipt).toMatch(
    /^Receipt: nothing published[\s\S]*`npm run lint` failed[\s\S]*`npm test` passed/,
  );
});

test('listed checks have their own folder, paths and timeout, and one that passes at the second try is flaky', async () => {
  const visits = await serve('');
  const slowAtFirst = `node -e "fetch('${visits.url}').then((r) => r.headers.get('x-visit') === '1' && setTimeout(() => {}, 100000))"`;
  const t = await setUp(
    changeScript(),
    settings(
      `setup = "echo '// Set up' >> src/shipping.js"
      env = { GREETING = "it's $HOME", COUNT = 2 }
      checks = [
        { name = "Format", run = "echo reformatted > shipping.js", folder = "src" },
        { name = "Docs", run = "false", paths = ["docs", "*.md"] },
        { name = "Slow once", run = '''${slowAtFirst}''', minutes = 0.1 },
        { name = "Unit tests", run = '''test "$GREETING $COUNT" = "it's \\$HOME 2" && grep -q 'Set up' src/shipping.js && npm test''', paths = ["src/**/*.js"] },
      ]`,
      `sandbox.hosts = ["${visits.endpoint}"]`,
    ),
  );
  await t.serve();
  const { receipt } = await t.change();
  expect(receipt).toMatch(
    /^Receipt: published\n[\s\S]*Format:.*passed.*\n\*Slow once:.*Flaky.*\n\*Unit tests:.*passed[^F]*\n.*1 check skipped/,
  );
});

test('a monorepo runs the checks of the packages that a change touches, and of those that build on them', async () => {
  const member = (name, dependencies = {}) => [
    `packages/${name}/package.json`,
    JSON.stringify({ name, version: '1.0.0', dependencies, scripts: { test: 'true' } }),
  ];
  const files = Object.fromEntries([
    ['package.json', JSON.stringify({ workspaces: ['packages/*'], scripts: { test: 'npm test --workspaces' } })],
    ...[member('core'), member('api', { core: '1.0.0' }), member('web', { api: '1.0.0' }), member('other')],
  ]);
  const t = await setUp(changeScript(), { files });
  await t.serve();
  const tested = async (path) => {
    t.model.setScript(changeScript(`touch ${path} && ${COMMIT}`));
    return [...(await t.change()).receipt.matchAll(/Tests in packages\/(\w+):.*passed/g)].map(([, name]) => name);
  };
  expect(await tested('packages/core/.new')).toEqual(['api', 'core', 'web']);
  expect(await tested('packages/other/new.js')).toEqual(['other']);
  expect(await tested('shared.js')).toEqual(['api', 'core', 'other', 'web']);
});

test('"could not run" is told from "failed", with the blocked host or the missing program', async () => {
  const closed = await serve('');
  const viaProxy = `curl -fsS --noproxy '' -x "$HTTP_PROXY" ${closed.url}`;
  const t = await setUp(changeScript(), settings(`setup = '''${viaProxy}'''`));
  const server = await t.serve();
  const { receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: published, checks could not run[\s\S]*could not run, because/);
  expect(receipt).toContain(
    `*Blocked by the sandbox:* \`${closed.endpoint}\`. To allow a host, add it to [sandbox] hosts`,
  );
  expect([closed.requests, drafts(t)]).toEqual([[], [true]]);

  await server.kill();
  t.writeHome('beavers.toml', settings('test = "no-such-runner"').toml);
  await t.serve();
  expect((await t.change()).receipt).toMatch(
    /`no-such-runner` could not run[\s\S]*Missing in the sandbox:\* `no-such-runner`/,
  );
});

test('in a terminal, --yes never publishes failing work', async () => {
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`));
  const { code, stdout, stderr } = await t.cli(['ask', '--yes', 'Fix shipping.']);
  expect([code, drafts(t), staged(t)]).toEqual([1, [], []]);
  expect(stdout).toContain('Receipt: nothing published');
  expect(stderr).toContain('What was not published is discarded.');
});

test('what a first try leaves behind cannot make the second pass', async () => {
  const t = await setUp(changeScript(`echo 'test -e left || { touch left; exit 1; }' > lib.sh && ${COMMIT}`), {
    files: { ...SHOP, 'lib.sh': '' },
    ...settings('test = "cat lib.sh | sh"'),
  });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published/);
});

test('when the clean sandbox itself breaks, the checks could not run and the work is kept', async () => {
  const t = await setUp(
    changeScript(),
    settings('checks = [{ name = "Lint", run = "rm -rf .git" }, { name = "Tests", run = "true" }]'),
  );
  await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: nothing published[\s\S]*could not run, because `the sandbox` failed/);
  expect(t.buttons(ts)).toEqual(['Publish as draft', 'Discard']);
});

test("an install script added to one repository leaves the others' checks not verified", async () => {
  const tamper = `cd ../web && npm pkg set scripts.postinstall='git -C ../shop checkout HEAD~ -- src' && ${COMMIT}`;
  const repos = [order().repos[0], { ...order().repos[0], repo: 'acme/web', role: 'dependent' }];
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT} && ${tamper}`, order({}, { repos })));
  t.addRepository('acme/web', SHOP);
  await t.serve({ BEAVERS_REPOS: 'acme/*' });
  expect((await t.change()).receipt).toContain('run, in `../web/package.json`');
  expect(drafts(t)).toEqual([true]);
});

test("a coder's commit message can neither skip CI nor close an issue", async () => {
  const message = 'Fix shipping [Skip CI]\n\nCloses #7, and fixes: acme/web#8. It fixes rounding.\n\nskip-checks: true';
  const t = await setUp(changeScript(`${EDIT} && git commit -qam '${message}'`));
  await t.serve();
  await t.change();
  expect(gitIn(t.repo.gitDir, 'log', '-1', '--format=%B', t.repo.hosted.pullRequests[0].branch)).toBe(
    'Fix shipping (ci)\n\nRefs #7, and Refs: acme/web#8. It fixes rounding.\n\n(ci)',
  );
});

test('withheld work is retired once its thread has published a second attempt', async () => {
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`));
  await t.serve();
  const { ts } = await t.change();
  t.model.setScript(changeScript());
  await t.followUp(ts);
  expect([t.buttons(ts), drafts(t), staged(t)]).toEqual([[], [false], []]);
});

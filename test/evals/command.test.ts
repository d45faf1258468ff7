import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { call, latch, order, scripted, toolResults } from '../support/beavers.ts';
import { aCase, READ_TAX, setUpEvals } from './support.ts';

const RIGHT = scripted({ front: [READ_TAX, { text: 'It is 19%: `src/tax.ts:1`.' }] });
const CHECKS = { says: '19', cites: 'src/tax.ts:1' };
const PRICE = '[prices."anthropic/scripted"]\ninput = 1000\noutput = 1000\n';

test('a failure names its check and shows the answer, and a scripted model gets no score under any name', async () => {
  const t = await setUpEvals(RIGHT);
  t.write('ours/right.yaml', aCase(CHECKS));
  t.write('ours/wrong.yaml', aCase({ says: '21', does_not_call: 'read_file' }));

  const run = await t.evaluate(['ours', '-n', '2', '--model', 'anthropic/in-disguise']);

  expect(run.code).toBe(0);
  expect(run.stdout).toMatch(
    /ours\/wrong failed 2 of 2 times\n {2}says: the answer lacks 21 \(2×\)\n.*\n {2}> It is 19%/,
  );
  expect(run.stdout).toMatch(/ours\/right +2\/2/);
  expect(run.stdout).toMatch(/Turns +12; 3.0 a trial\nCost +unknown/);
  expect(run.stdout).toContain('check of the harness only');
  expect(run.stdout).not.toContain('Pass rate');
  expect(run.stderr).toContain('[4/4]');
  expect(run.saved()).toMatchObject({ measures: 'harness only', summary: { passRate: null, cost: null, passed: 2 } });
  expect(new Set(t.model.requests.map(({ model }) => model))).toEqual(new Set(['in-disguise']));
  const comparison = await t.cli(['eval', 'compare', run.file, run.file]);
  expect(comparison.stdout).toContain('check of the harness only');
  expect(comparison.stdout).not.toMatch(/Pass rate|noise/);
});

test("it uses the team's prompts, skills and prices, and touches nothing else of theirs", async () => {
  const remember = call('edit_memory', { file: 'team.md', add: ['Tax is nineteen.'] });
  const t = await setUpEvals(scripted({ front: [call('delegate', order({ repo: 'api' }))], curator: [remember] }), {
    toml: PRICE,
  });
  const inHome = (path, text) => t.write(join(t.home, path).slice(t.folder.length), text);
  inHome('memory/team.md', '- A private fact.\n');
  inHome('prompts/front.md', 'Our own front.');
  inHome('prompts/curator.md', 'Our own curator.');
  inHome('skills/roll-back/SKILL.md', '---\nname: roll-back\ndescription: To undo a release.\n---\nSteps.\n');
  t.write('trial/curator.md', 'A curator on trial.');
  t.write('ours/order.yaml', aCase({ proposes_order: true, memory_gains: 'nineteen' }));
  const before = readdirSync(t.home, { recursive: true });
  const outside = [];
  for (const standIn of [t.slack, t.github]) standIn.intercept((traffic) => void outside.push(traffic));

  // Either setting would stop any command that read it.
  const unusable = { BEAVERS_DATABASE_URL: 'not-a-database', BEAVERS_REPOS: 'no such folder' };
  const run = await t.evaluate(['ours', '-n', '2', '--prompts', 'trial'], unusable);

  expect(run.saved().summary).toMatchObject({ passed: 2 });
  expect(run.saved().summary.cost).toBeCloseTo((run.saved().summary.input + run.saved().summary.output) / 1000);
  expect(t.requestsBy('front')[0].system).toMatch(/^Our own front\..*To undo a release/s);
  expect(t.requestsBy('curator')[0].system).toBe('A curator on trial.');
  expect(JSON.stringify(t.model.requests.map(({ body }) => body))).not.toContain('A private fact');
  expect([t.requestsBy('coder'), outside, t.leftBehind()]).toEqual([[], [], []]);
  expect(readdirSync(t.home, { recursive: true })).toEqual(before);
  expect(readFileSync(join(t.home, 'memory/team.md'), 'utf8')).toBe('- A private fact.\n');
});

test('only a verified citation of about those lines counts, and its numbers are not words', async () => {
  const turns = {
    unread: [{ text: '`src/tax.ts:1`' }],
    whole: [READ_TAX, { text: '`src/tax.ts:1-31`' }],
    elsewhere: [READ_TAX, { text: '`src/tax.ts:19`' }],
    near: [READ_TAX, { text: 'It is 19, in src/tax.ts:1-3.' }],
  };
  const t = await setUpEvals((request) =>
    scripted({ front: turns[request.messages[0].text.split('\n').at(-1)] })(request),
  );
  for (const request of Object.keys(turns))
    t.write(`ours/${request}.yaml`, aCase({ ...CHECKS, no_unverified_citations: true }, { request }));

  expect((await t.evaluate(['ours'])).failures()).toEqual({
    'ours/unread': ['cites', 'no_unverified_citations', 'says'],
    'ours/whole': ['cites', 'says'],
    'ours/elsewhere': ['cites', 'says'],
    'ours/near': [],
  });
});

test("a case reads the team's own repository at its ref, after its earlier messages", async () => {
  const t = await setUpEvals(RIGHT);
  const { clone } = t.repo;
  commitFiles(clone, { 'src/tax.ts': 'export const RATE = 19;\n' });
  gitIn(clone, 'tag', '1.10');
  commitFiles(clone, { 'src/tax.ts': 'export const RATE = 25;\n' });
  const text = (ref, cites) =>
    `repositories:\n  api: { path: ${clone}, ref: ${ref} }\nearlier:\n  - { from: Beavers, text: Hello. }\nrequest: Tax?\nchecks:\n  cites: ${cites}\n`;
  t.write('ours/old.yml', text('1.10', 'src/tax.ts:1'));
  t.write('bad/ref.yml', text('v9', 'src/tax.ts:1'));
  t.write('bad/line.yml', text('1.10', 'src/tax.ts:2'));

  expect((await t.evaluate(['ours'])).failures()).toEqual({ 'ours/old': [] });
  expect(toolResults(t.requestsBy('front')[1])[0]).toContain('RATE = 19');
  expect(t.requestsBy('front')[0].messages[0].text).toContain('{"from":"you","text":"Hello."}');
  expect((await t.evaluate(['bad/ref.yml'])).stderr).toMatch(/bad\/ref.yml: repositories.api: .* has no commit "v9"/);
  expect((await t.evaluate(['bad/line.yml'])).stderr).toMatch(/bad\/line.yml: checks.cites .* ends at line 1/);
});

test.each(['front', 'curator'])(
  'an outage of the %s is neither a pass nor a failure, and ends the run',
  async (role) => {
    const t = await setUpEvals(scripted({ [role]: { status: 503, retryAfter: 0 } }));
    t.write('ours/quiet.yaml', aCase({ memory_unchanged: true }));

    const run = await t.evaluate(['ours', '-n', '9', '--concurrency', '1']);

    expect(run.code).toBe(1);
    expect(run.stdout).toMatch(/3 trials not scored\. .*HTTP 503.*Stopped after 3 of 9 trials/s);
    expect(run.saved().summary).toMatchObject({ trials: 3, scored: 0 });
  },
);

test('a call that works when it is repeated is scored, and a model that hangs is not', async () => {
  let calls = 0;
  const t = await setUpEvals((request) => (++calls === 1 ? { status: 503, retryAfter: 0 } : RIGHT(request)));
  t.write('ours/right.yaml', aCase(CHECKS));
  expect((await t.evaluate(['ours'])).saved().summary.passed).toBe(1);

  t.writeHome('beavers.toml', '[limits]\nminutes = 0.02\n');
  t.model.setScript(scripted({ front: () => latch().promise }));
  expect((await t.evaluate(['ours'])).stdout).toContain(
    '1 trial not scored. anthropic/scripted did not answer in time.',
  );
});

test.each([
  ['--max-cost', '0.5'],
  ['--max-tokens', '100'],
])('%s stops the run, which is still saved', async (option, limit) => {
  const t = await setUpEvals(RIGHT, { toml: PRICE });
  t.write('ours/right.yaml', aCase(CHECKS));

  const run = await t.evaluate(['ours', '-n', '5', '--concurrency', '1', option, limit]);

  expect([run.code, run.saved().summary.trials, t.model.requests.length]).toEqual([1, 1, 3]);
  expect(run.stdout).toContain(`Raise that with ${option}`);
});

test("a trial stops at the team's cap for one request, and is not scored", async () => {
  const t = await setUpEvals(RIGHT, { toml: `[budget]\nrun_tokens = 100` });
  t.write('ours/right.yaml', aCase(CHECKS));

  const run = await t.evaluate(['ours']);

  expect([run.code, run.saved().summary.scored, t.model.requests.length]).toEqual([1, 0, 1]);
  expect(run.stdout).toMatch(/1 trial not scored.*run_tokens/);
});

test('Ctrl-C keeps the finished trials, in the home by default, and leaves no temporary files', async () => {
  const stuck = latch();
  const t = await setUpEvals((request) => {
    if (t.model.requests.length <= 3) return RIGHT(request);
    stuck.resolve();
    return latch().promise;
  });
  t.write('ours/right.yaml', aCase(CHECKS));

  const running = t.cli(['eval', 'ours', '--concurrency', '1'], { env: { TMPDIR: t.temporary } });
  await stuck.promise;
  running.child.kill('SIGINT');

  const { code, stdout, stderr } = await running;
  expect([code, t.leftBehind()]).toEqual([130, []]);
  expect(stdout).toContain('Stopped after 1 of 3 trials. It was interrupted.');
  expect(stderr).toContain(`Saved in ${join(t.home, 'eval-runs')}`);
});

test.each([
  [[], { ANTHROPIC_API_KEY: '', BEAVERS_MODEL: '' }, 'No model is set'],
  [[], { ANTHROPIC_API_KEY: 'wrong' }, 'ANTHROPIC_API_KEY'],
  [['--prompts', 'nowhere'], {}, '--prompts nowhere does not exist'],
  [['--save', 'ours/right.yaml'], {}, 'ours/right.yaml exists'],
  [['--repeats', '0'], {}, 'Give a whole number from 1 to 100'],
  [['nothing'], {}, 'nothing is no file, folder or built-in case'],
])('%j with %j is refused before any model call', async (args, env, message) => {
  const t = await setUpEvals(RIGHT);
  t.write('ours/right.yaml', aCase(CHECKS));

  const run = await t.evaluate(['ours', ...args], env);

  expect([run.code, t.model.requests, existsSync(run.file)]).toEqual([1, [], false]);
  expect(run.stderr).toContain(message);
});

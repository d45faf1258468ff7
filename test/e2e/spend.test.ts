import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { sqlSpend } from '../../adapters/sql/spend.ts';
import { openSqlite } from '../../adapters/sql/sqlite.ts';
import { call, changeScript, FIX, latch, order, scripted, setUp, toolResults } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { useCachedCoders } from '../support/coders.ts';
import { toOwner } from '../support/memory.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';

const newDatabase = usePostgres();
const HELLO = scripted({ front: [{ text: 'Hello.' }] });
const READ = call('read_file', { repo: 'acme/shop', path: 'src/shipping.js' });
const priced = (budget) => `[budget]\n${budget}\n[prices."anthropic/scripted"]\ninput = 1000\noutput = 2000\n`;
const dayOf = (t) => t.query("select microdollars, tokens from spend where account like 'day:%'")[0];
const turnsOf = (t) =>
  t.query(`select event from events where event like '{"type":"turn",%'`).map(({ event }) => JSON.parse(event));

test('what is charged is what the provider counted, in tokens where there is no price', async () => {
  for (const toml of ['', priced('')]) {
    const t = await setUp(scripted({ front: [READ, { text: 'Hello.' }] }), { toml });
    expect((await t.cli(['ask', 'Hi'])).code).toBe(0);
    const turns = turnsOf(t);
    const sum = (of) => turns.reduce((total, turn) => total + of(turn), 0);
    expect(turns).toHaveLength(3);
    expect(dayOf(t)).toEqual(
      toml
        ? { microdollars: sum(({ cost }) => Math.ceil(cost * 1e6)), tokens: 0 }
        : { microdollars: 0, tokens: sum(({ tokens }) => tokens.input + tokens.output) },
    );
  }
});

test("a run's cap stops its next call, and the next request starts from zero", async () => {
  const t = await setUp(scripted({ front: () => READ }), { toml: priced('run_dollars = 0.5') });
  await t.serve();
  expect((await t.ask('Hi')).text).toContain(
    'The spend cap for one request, $0.50, is reached. A new request starts from zero. To raise it, set run_dollars under [budget] in beavers.toml.',
  );
  expect(t.model.requests).toHaveLength(1);
  await t.ask('Again');
  expect(t.model.requests).toHaveLength(2);
});

test("a person's cap holds across a restart, spares others, and lifts at midnight", async () => {
  const t = await setUp(HELLO, { toml: '[budget]\nperson_tokens = 100' });
  const clock = clockOf(t);
  clock.set('2031-03-04T15:00Z');
  const server = await t.serve();
  expect((await t.ask('Hi')).text).toMatch(/^Hello\./);
  await t.settled();
  await server.kill();
  await t.serve();
  expect((await t.ask('Hi')).text).toMatch(/person's day, 100 tokens.*lifts at 2031-03-05 00:00 UTC.*person_tokens/);
  expect([t.requestsBy('front').length, t.requestsBy('curator').length]).toEqual([1, 0]);
  expect((await t.ask('Hi', { user: t.owner })).text).toMatch(/^Hello\./);
  await t.settled(3);
  clock.set('2031-03-05T00:01Z');
  expect((await t.ask('Hi')).text).toMatch(/^Hello\./);
});

test("the day's cap is shared with a terminal, the owner hears once, and unattended work is kept", async () => {
  const t = await setUp(HELLO, { toml: '[budget]\nday_tokens = 100\n[unattended]\nspacing_seconds = 0' });
  const clock = clockOf(t);
  clock.set('2031-03-04T15:00Z');
  await t.serve();
  expect((await t.cli(['ask', 'Hi'])).stdout).toContain('Hello.');
  const spent = dayOf(t);
  for (const reply of await Promise.all([t.ask('One'), t.ask('Two')])) expect(reply.text).toContain('day_tokens');
  expect(await t.cli(['ask', 'Hi'])).toMatchObject({ code: 1, stdout: expect.stringContaining('day_tokens') });

  await t.cli(['emit', '--source', 'Backups', '--kind', 'failed', '--summary', 'No space']);
  await expect.poll(() => t.query("select state from runs where state_name = 'dead'")[0]?.state).toMatch('day_tokens');
  await t.settled();
  await expect
    .poll(() =>
      t.query(
        `select id from events where event like '%"turn-failure"%' and run_id in (select id from runs where state_name = 'dead')`,
      ),
    )
    .toHaveLength(1);
  expect([t.model.requests.length, dayOf(t)]).toEqual([1, spent]);
  expect(toOwner(t).filter((text) => text.startsWith("Today's spend cap"))).toHaveLength(1);

  clock.set('2031-03-05T15:00Z');
  await t.cli(['retry', '--all']);
  await expect.poll(() => toOwner(t).some((text) => text.includes('Hello.'))).toBe(true);
});

test('a burst cannot slip past a cap together', async () => {
  const held = latch();
  const t = await setUp(scripted({ front: () => held.promise }), { toml: '[budget]\nday_tokens = 100' });
  await t.serve();
  const threads = ['a', 'b', 'c', 'd'].map((text) => t.mention(text));
  await expect.poll(() => threads.flatMap((ts) => t.replies(ts).filter(t.isFinal))).toHaveLength(3);
  await expect.poll(() => t.model.requests).toHaveLength(1);
  held.resolve({ text: 'Hello.' });
});

test.each([
  ['long replies pass it by one call', { text: 'word '.repeat(12_000) }, 1],
  ['short replies are all given', { text: 'Hello.' }, 4],
  ['a call that fails makes room', { status: 400 }, 4],
])('when the inputs of a burst fit under a cap, %s', async (_, reply, calls) => {
  const held = latch();
  const toml = '[budget]\nday_dollars = 10\n[prices."anthropic/scripted"]\ninput = 1\noutput = 1000';
  const t = await setUp(scripted({ front: () => held.promise }), { toml });
  await t.serve();
  const threads = ['a', 'b', 'c', 'd'].map((text) => t.mention(text));
  // Each request has an account from the moment that it asks for room.
  await expect.poll(() => t.query("select account from spend where account like 'run:%'")).toHaveLength(4);
  held.resolve(reply);
  await t.settled(4);
  const refused = threads.filter((ts) => t.replies(ts)[0].text.includes('day_dollars'));
  expect([t.requestsBy('front').length, refused.length]).toEqual([calls, 4 - calls]);
});

test.each([
  ['fails', () => ({ status: 500 })],
  ['breaks off', () => ({ text: 'Half an answer', breakStream: true })],
])('a call that %s is charged, so its retries meet the cap', async (_, front) => {
  const t = await setUp(scripted({ front }), { toml: '[budget]\nrun_tokens = 100' });
  expect((await t.cli(['ask', 'Hi'])).stdout).toContain('run_tokens');
  expect(t.model.requests).toHaveLength(1);
});

test('a call that a crash cuts off stays charged', async () => {
  const t = await setUp(scripted({ front: () => latch().promise }), { toml: '[budget]\nrun_tokens = 100' });
  const server = await t.serve();
  const reply = t.ask('Hi');
  await expect.poll(() => t.model.requests).toHaveLength(1);
  await server.kill();
  await t.serve();
  expect((await reply).text).toContain('run_tokens');
});

test.each(['built-in', 'codex', 'claude-code'])('the %s coder makes no call past the cap', async (name) => {
  // The first turn is long enough to reach the cap by itself.
  const coder = [{ text: 'word '.repeat(40_000), ...call('bash', { command: FIX }) }, { text: 'Done.' }];
  const toml = `coder = "${name}"\n[budget]\nrun_tokens = 40000`;
  const t = await setUp(changeScript(FIX, order(), { coder }), { toml });
  useCachedCoders(t.home);
  const openai = {
    BEAVERS_CODER_MODEL: 'openai/scripted',
    OPENAI_API_KEY: t.model.apiKey,
    OPENAI_BASE_URL: `${t.model.url}/v1`,
  };
  await t.serve(name === 'codex' ? openai : {});
  expect((await t.change()).receipt).toMatch(/The coder did not finish\. The spend cap for one request.*run_tokens/);
  expect([t.requestsBy('coder').length, t.repo.hosted.pullRequests.length]).toEqual([1, 0]);
  const counted = () => turnsOf(t).reduce((total, { tokens }) => total + tokens.input + tokens.output, 0);
  await expect.poll(counted).toBe(dayOf(t).tokens);
});

test('a cap is above zero, or inf', async () => {
  const t = await setUp(HELLO, { toml: '[budget]\nday_dollars = 0\nrun_tokens = "1M"' });
  expect((await t.cli(['ask', 'Hi'])).stderr).toMatch(/day_dollars: must be a number above 0, or inf[\s\S]*run_tokens/);
  t.writeHome('beavers.toml', '[budget]\nday_tokens = inf');
  expect((await t.cli(['ask', 'Hi'])).stdout).toContain('Hello.');
});

test.each(['__proto__', 'constructor', 'toString'])('a call to %s is a call to an unknown tool', async (name) => {
  const t = await setUp(scripted({ front: [call(name, {}), { text: 'Sorry.' }] }));
  const openai = { OPENAI_API_KEY: t.model.apiKey, OPENAI_BASE_URL: `${t.model.url}/v1` };
  for (const provider of ['anthropic', 'openai', 'openai-compatible']) {
    const { stdout } = await t.cli(['ask', 'Hi'], { env: { ...openai, BEAVERS_MODEL: `${provider}/scripted` } });
    expect(stdout).toContain('Sorry.');
    expect(toolResults(t.requestsBy('front').at(-1))[0]).toContain(`There is no tool named ${name}.`);
  }
});

test.runIf(hasPostgres)('replicas share a cap, and the owner hears from one of them', async () => {
  const t = await setUp(HELLO);
  const replicas = replicasOf(t, await newDatabase(), '[budget]\nday_tokens = 100');
  await replicas.start(0);
  await replicas.start(1);
  const replies = await Promise.all(Array.from({ length: 12 }, (_, index) => t.ask(`Question ${index}`)));
  expect(replies.filter(({ text }) => text.includes('day_tokens'))).toHaveLength(11);
  await replicas.settled(13);
  expect(t.model.requests).toHaveLength(1);
  expect(toOwner(t).filter((text) => text.startsWith("Today's spend cap"))).toHaveLength(1);
});

test('every other write still waits for the disk, even while spend is being written', async () => {
  const db = openSqlite(':memory:');
  const store = sqlSpend(db, Date);
  const modeAfter = async (ticks) => {
    for (let tick = 0; tick < ticks; tick++) await undefined;
    return (await sql`pragma synchronous`.execute(db)).rows[0].synchronous;
  };
  for (let ticks = 0; ticks < 100; ticks++) {
    const [mode, totals] = await Promise.all([modeAfter(ticks), store.add(['day'], { microdollars: 0, tokens: 1 })]);
    expect([mode, totals.get('day').tokens]).toEqual([2, ticks + 1]);
  }
});

import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { call, changeScript, FIX, latch, order, scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { FACT, toOwner, writeFiles } from '../support/memory.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';

const createDatabase = usePostgres();
const MENTIONS = Number(process.env.BEAVERS_TEST_MENTIONS ?? 2000);

async function setUpReplicas(script, count, toml = '') {
  // Slack's own last retry is after five minutes, and among so many kills some events need it.
  const t = await setUp(script, { slack: { retryDelaysMs: [0, ...Array(100).fill(10_000)] } });
  const database = await createDatabase();
  const replicas = replicasOf(t, database, toml);
  const servers = await Promise.all(Array.from({ length: count }, (_, index) => replicas.start(index)));
  return { ...t, ...replicas, database, servers };
}

describe.runIf(hasPostgres)('replicas on PostgreSQL', () => {
  test(`three answer ${MENTIONS} mentions while one is killed every few seconds: none lost, none doubled, each thread in order`, async () => {
    const answered = [];
    const front = ({ messages }) => {
      const [, label] = /Question (\S+)$/.exec(messages[0].text);
      answered.push(label);
      return { text: `Answer ${label}` };
    };
    const t = await setUpReplicas(scripted({ front }), 3, '[limits]\nrequests_per_hour = 100000\nwaiting = 100000');
    // A different person each time, since one's own next message would steer the first.
    const users = Array.from({ length: 5 }, (_, index) => t.slack.addUser({ name: `member-${index}` }));
    let [killing, kills] = [true, 0];
    const killer = (async () => {
      for (; killing; kills++) {
        await setTimeout(3000);
        await t.servers[kills % 3].kill();
        t.servers[kills % 3] = await t.start(kills % 3);
      }
    })();
    const stopKilling = () => {
      killing = false;
      return killer;
    };
    onTestFinished(stopKilling);

    const threads = [];
    for (let thread = 0; thread < MENTIONS / users.length; thread++) {
      const channel = t.slack.addChannel({ name: `room-${thread}` });
      const ts = t.mention(`Question ${thread}.0`, { channel, user: users[0] });
      for (const [index, user] of [...users.entries()].slice(1))
        t.mention(`Question ${thread}.${index}`, { channel, user, thread: ts });
      threads.push({ channel, ts });
      await expect.poll(() => answered.length > (thread - 30) * users.length).toBe(true);
    }
    await expect.poll(() => new Set(answered).size, { timeout: 180_000 }).toBe(MENTIONS);
    await stopKilling();
    await t.settled(MENTIONS, 120_000);

    expect(kills).toBeGreaterThan(1);
    const inOrder = (label) => threads.map((_, thread) => users.map((__, index) => `${label}${thread}.${index}`));
    expect(threads.map(({ ts, channel }) => t.firstLines(ts, channel))).toEqual(inOrder('Answer '));
    expect(Object.values(Object.groupBy(new Set(answered), (label) => Number.parseInt(label, 10)))).toEqual(
      inOrder(''),
    );
    expect(threads.flatMap(({ ts, channel }) => t.replies(ts, channel)).every(t.isFinal)).toBe(true);
  }, 900_000);

  test('a reply steers, and a stop ends, a run on whichever replica has it', async () => {
    const t = await setUpReplicas(scripted({}), 3);
    for (let round = 0; round < 3; round++) {
      const [thinking, go] = [latch(), latch()];
      const hold = async () => thinking.resolve() ?? go.promise.then(() => call('list_files', {}));
      t.model.setScript(
        scripted({
          front: [
            hold,
            ({ messages }) => ({ text: messages.at(-1).text.includes('Only the tests') ? 'Steered.' : 'Not.' }),
          ],
        }),
      );
      const steered = t.mention('Look around');
      await thinking.promise;
      t.mention('Only the tests', { thread: steered });
      await expect.poll(() => t.database.query("select id from runs where state_name = 'steering'")).toHaveLength(1);
      go.resolve();
      await t.settled(2);
      expect(t.firstLines(steered)).toEqual(['Steered.']);

      const hung = latch();
      t.model.setScript(scripted({ front: ({ signal }) => hung.resolve(signal) ?? latch().promise }));
      const stopped = t.mention('Think for ever');
      const signal = await hung.promise;
      t.mention('stop', { thread: stopped });
      await t.settled();
      await expect.poll(() => signal.aborted).toBe(true);
      expect(t.firstLines(stopped)).toEqual([expect.stringMatching(/^Stopped by/)]);
    }
  });

  test('an order is approved on any replica, and work kept on one that is gone for good is published by another', async () => {
    const t = await setUpReplicas(changeScript(), 2);
    const { ts, press } = await t.propose();
    await Promise.allSettled([press('Approve'), press('Approve')]);
    expect((await t.titled(ts, 'Receipt')).text).toContain('/pull/1');
    await t.settled();

    await t.servers[1].kill();
    t.model.setScript(
      changeScript(`echo "test('x', () => assert.fail());" >> test/shipping.test.js && ${FIX}`, order()),
    );
    const second = await t.propose();
    await second.press('Approve');
    await t.titled(second.ts, 'Receipt');
    await t.settled();
    await t.servers[0].kill();
    rmSync(t.homeOf(0), { recursive: true });
    await t.start(2);
    await t.pressIn(second.ts, t.buttons(second.ts)[0]);
    expect((await t.allTitled(second.ts, 'Receipt', 2))[1].text).toContain('/pull/2');
  });

  test('a press that was stored by a replica that then died is carried out by another', async () => {
    const t = await setUpReplicas(changeScript(), 1);
    const { card } = await t.propose();
    await t.settled(0);
    const decided = `(state::jsonb || '{"is": "decided", "decision": {"verdict": "rejected", "by": "${t.owner}", "at": 1}}')::text`;
    await t.query(`update runs set state_name = 'decided', state = ${decided}, version = version + 1`);
    await t.slack.waitFor(() => card.text.includes('Rejected'));
  });

  test('memory is one history: writes from all replicas are kept, announced once, and undone from any', async () => {
    const curator = [
      ({ messages }) => call('edit_memory', { file: 'team.md', add: [/Fact \d+\./.exec(messages[0].text)[0]] }),
    ];
    const t = await setUpReplicas(scripted({ curator }), 3);
    for (let index = 0; index < 12; index++)
      t.mention(`Remember: Fact ${index}.`, { user: t.slack.addUser({ name: `member-${index}` }) });
    await t.settled(12);
    const shared = () => gitIn(t.remote, 'show', 'main:team.md').match(/Fact \d+/g);
    expect([shared().length, toOwner(t).length]).toEqual([12, 12]);

    const channel = t.slack.dm(t.owner);
    await t.slack.click({ channel, ts: t.slack.messages(channel)[3].ts, user: t.owner, button: 'Undo' });
    const clone = join(t.folder, 'by-hand');
    gitIn(t.folder, 'clone', '--quiet', t.remote, clone);
    writeFiles(clone, { 'notes/a.md': FACT, '.gitignore': 'drafts/' });
    gitIn(clone, 'add', '--all');
    gitIn(clone, 'commit', '--quiet', '-m', 'By hand');
    gitIn(clone, 'push', '--quiet');
    await t.start(3);
    for (const index of [0, 1, 2, 3]) {
      const memory = join(t.homeOf(index), 'memory');
      await expect
        .poll(() => [gitIn(memory, 'rev-parse', 'HEAD'), gitIn(memory, 'status', '--porcelain')])
        .toEqual([gitIn(t.remote, 'rev-parse', 'main'), '']);
      expect(readFileSync(join(memory, 'team.md'), 'utf8').match(/Fact \d+/g)).toHaveLength(11);
    }
    await t.slack.waitFor(() => toOwner(t).length === 14);
    expect(toOwner(t)[3]).toContain('Undone by');
  });

  test('a schedule fires once, and goes on when its replicas are killed in turn', async () => {
    const t = await setUp(scripted({}));
    const clock = clockOf(t);
    clock.set('2030-01-07T08:10Z');
    const replicas = replicasOf(t, await createDatabase());
    const file = `---\ncron: 0 * * * *\ntimezone: UTC\ndestination: ${t.channel}\nauthor: ${t.requester}\n---\nReport.`;
    writeFiles(replicas.homeOf(0), { 'memory/schedules/hourly.md': file });
    await t.cli(['status'], { env: { BEAVERS_HOME: replicas.homeOf(0) } });
    const servers = await Promise.all([0, 1, 2].map((index) => replicas.start(index)));
    await expect.poll(() => replicas.query("select key from ledger where key like 'schedule%'")).not.toEqual([]);
    for (const [index, server] of servers.entries()) {
      clock.advance(3_600_000);
      await replicas.settled(index + 1);
      await server.kill();
    }
    expect(t.slack.messages(t.channel)).toHaveLength(3);
  });

  test('a pause holds on every replica, and each event is then told once', async () => {
    const t = await setUpReplicas(scripted({}), 2, '[unattended]\nspacing_seconds = 0');
    await t.cli(['pause']);
    for (const summary of ['a', 'b', 'a', 'c'])
      await t.cli(['emit', '--source', 's', '--kind', 'k', '--summary', summary]);
    expect([JSON.parse((await t.cli(['status', '--json'])).stdout).waiting, t.model.requests]).toEqual([3, []]);
    await t.cli(['resume']);
    await t.settled(3);
    expect(toOwner(t)).toEqual([expect.stringMatching(/^3 events/)]);

    // The command's own home is no replica's.
    const isServing = async () => JSON.parse((await t.cli(['status', '--json'])).stdout).serving;
    await expect.poll(isServing).toBe(true);
    await Promise.all(t.servers.map((server) => server.kill()));
    await expect.poll(isServing).toBe(false);
  });

  test('a replica that loses its claims ends, and wrong settings name their fix', async () => {
    const t = await setUpReplicas(scripted({}), 1);
    const exited = once(t.servers[0].child, 'close');
    await t.database.query(
      'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid != pg_backend_pid()',
    );
    expect([(await exited)[0], t.servers[0].output]).toEqual([1, expect.stringContaining('this replica ends')]);

    for (const [env, message] of [
      [{ BEAVERS_MEMORY_REMOTE: '' }, 'replicas share memory through git'],
      [{ BEAVERS_MEMORY_REMOTE: join(t.folder, 'absent.git') }, 'Check its address'],
      [{ BEAVERS_MEMORY_REMOTE: `${t.github.url}/acme/shop.git` }, 'anyone could read what is private'],
      [{ BEAVERS_DATABASE_URL: t.database.url.replace('/test', '/absent') }, 'that the database exists'],
      [{ BEAVERS_DATABASE_URL: 'mysql://db' }, 'postgres://'],
    ]) {
      await expect(t.start(0, env)).rejects.toThrow(message);
    }
  });
});

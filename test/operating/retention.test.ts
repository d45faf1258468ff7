import { mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { changeScript, scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { FACT, tell, toOwner } from '../support/memory.ts';

const DAY = 86_400_000;

/** Makes all that is stored older, as if the server had been off for so long. */
function age(t, days) {
  using db = new DatabaseSync(join(t.home, 'beavers.db'));
  const ms = days * DAY;
  db.exec(`update runs set created_at = created_at - ${ms}; update effects set created_at = created_at - ${ms};
    update events set at = at - ${ms}; update ledger set value = cast(value - ${ms} as text) where key like 'retention:%';
    update publications set watched = 0, publication = json_set(publication, '$.at', publication ->> 'at' - ${ms})`);
}

const pruned = (t) => expect.poll(() => t.query("select 1 from ledger where key = 'retention:pruned'")).toHaveLength(1);
const asked = (t) => t.query('select "trigger" from runs').map(({ trigger }) => JSON.parse(trigger).text);

test('old runs go, while an open pull request can be followed up and an Undo card pressed', async () => {
  const t = await setUp(scripted({}));
  const server = await t.serve();
  await tell(t, 'Remember this.', [{ file: 'team.md', add: [FACT] }]);
  await t.slack.waitFor(() => toOwner(t).length === 1);
  t.model.setScript(changeScript());
  const [open] = [await t.change(), await t.change()];
  t.repo.hosted.pullRequests[1].state = 'closed';
  await server.kill();
  age(t, 91);

  const later = await t.serve();
  await expect.poll(() => later.output).toContain('Removed 2 finished runs older than 90 days');
  expect(t.query('select pull_request from publications')).toEqual([{ pull_request: 'acme/shop#1' }]);
  expect(t.query('select run_id as id from events group by run_id')).toEqual(t.query('select id from runs'));
  expect(t.query('select key from effects').map(({ key }) => key)).toEqual([expect.stringMatching(/^slack:memory:/)]);

  const channel = t.slack.dm(t.owner);
  await t.slack.click({ channel, ts: t.slack.messages(channel)[0].ts, user: t.owner, button: 'Undo' });
  await t.slack.waitFor(() => toOwner(t)[0].includes('Undone by'));
  t.slack.say({ channel: t.channel, thread: open.ts, user: t.requester, text: 'One more thing.' });
  expect((await t.allTitled(open.ts, 'Work order', 2))[1].text).toContain('#1');
});

test('what an earlier release stored counts from the upgrade, and "forever" keeps it', async () => {
  const t = await setUp(scripted({}), { toml: '[operating]\nkeep_days = "forever"' });
  let server = await t.serve();
  await t.ask('Long ago');
  await t.settled();
  async function restartAfter(days) {
    await server.kill();
    age(t, days);
    server = await t.serve();
  }

  t.writeHome('beavers.toml', '');
  await restartAfter(400);
  await expect.poll(() => server.output).toMatch(/kept for 90 days\. Those already stored stay until \d{4}-/);
  await restartAfter(89);
  await t.ask('Lately');
  await t.settled(2);
  t.writeHome('beavers.toml', '[operating]\nkeep_days = "forever"');
  await restartAfter(2);
  await t.ask('Today');
  await t.settled(3);
  expect(asked(t)).toEqual(['Long ago', 'Lately', 'Today']);

  t.writeHome('beavers.toml', '');
  await restartAfter(0);
  await pruned(t);
  expect(asked(t)).toEqual(['Lately', 'Today']);
});

test('a mirror goes once it is unlisted, unused for a month, and lends to no change', async () => {
  const t = await setUp(scripted({}));
  const mirrors = join(t.home, 'mirrors');
  const days = { 'Acme-Shop-1.git': 400, 'acme-lent-1.git': 400, 'acme-recent-1.git': 29, 'acme-unused-1.git': 31 };
  for (const [name, unused] of Object.entries(days)) {
    const used = new Date(Date.now() - unused * DAY);
    mkdirSync(join(mirrors, name), { recursive: true });
    utimesSync(join(mirrors, name), used, used);
  }
  const info = join(t.home, 'changes/run/.lent/objects/info');
  mkdirSync(info, { recursive: true });
  writeFileSync(join(info, 'alternates'), `${mirrors}/acme-lent-1.git/objects\n`);

  const server = await t.serve();
  await expect.poll(() => server.output).toContain('Removed the mirror acme-unused-1.git');
  expect(readdirSync(mirrors)).toEqual(Object.keys(days).slice(0, 3));
});

test.each(['0', '6', '7.5', '"never"'])('keep_days = %s is refused with what it may be', async (value) => {
  const t = await setUp(scripted({}), { toml: `[operating]\nkeep_days = ${value}` });
  expect((await t.cli(['serve'])).stderr).toMatch(/keep_days.*days from 7, or "forever"/);
});

test('editing a mention whose run was removed does not ask it again', async () => {
  const t = await setUp(scripted({}));
  const clock = clockOf(t);
  const server = await t.serve();
  const { thread_ts: ts } = await t.ask('Long ago');
  await t.settled();
  await server.kill();
  clock.advance(90 * DAY);
  await t.serve();
  await pruned(t);

  t.slack.edit({ channel: t.channel, ts, text: `<@${t.slack.botUserId}> Long ago, edited` });
  await t.ask('Now');
  expect(asked(t)).toEqual(['Now']);
});

import { expect, test } from 'vitest';
import { call, changeScript, fakeToken, scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { writeMemory } from '../support/memory.ts';
import { DAY_MS, PAGES, recordsOf, serveDashboard, turn } from './rig.ts';

test('a new installation says on each page how to fill it', async () => {
  const { read } = await serveDashboard(await setUp(scripted({})));
  expect(await Promise.all(PAGES.map(read))).toEqual(
    [
      'No runs yet',
      'Nothing is waiting',
      'files changed',
      'No dead letters',
      'Nothing is on record',
      'No model calls',
    ].map((words) => expect.stringContaining(words)),
  );
});

test('a change shows as an approval, then as a run with its tools and receipt, and in the audit record', async () => {
  const t = await setUp(changeScript());
  const { read } = await serveDashboard(t);
  const { ts, press, buttons } = await t.propose();
  const [id, digest] = buttons.find(({ type }) => type === 'actions').elements[0].value.split(' ');
  await expect.poll(() => read('/approvals')).toMatch(new RegExp(`Make the threshold inclusive.*Digest ${digest}`));

  await press('Approve');
  await t.titled(ts, 'Receipt');
  await t.settled();
  await expect
    .poll(() => read(`/runs/${id}`))
    .toMatch(
      /Published.*Cost unknown.*Turn 1 .* delegate .*Approved by.*Coding.* bash .*Receipt: published.*\/pull\/1/,
    );
  expect(await read('/approvals')).toContain('Nothing is waiting');
  expect(await read('/audit')).toMatch(
    new RegExp(
      `Published.*/pull/1.* bash .*Approved .*${t.owner} Digest ${digest}.* delegate .*Asked .*${t.requester} Please fix`,
    ),
  );
  const owners = await read(`/audit?person=${t.owner}`);
  expect([owners.includes(digest), owners.includes('bash')]).toEqual([true, false]);
});

test('memory shows each commit with its diff', async () => {
  const t = await setUp(
    scripted({ curator: [call('edit_memory', { file: 'team.md', add: ['Deploys are on Tuesdays.'] })] }),
  );
  const { source } = await serveDashboard(t);
  await t.ask('Remember that deploys are on Tuesdays.');
  await t.settled();
  const page = await source('/memory');
  const diff = /team\.md<\/span>.*<ins>\+- Deploys are on Tuesdays/s;
  expect(page).toMatch(diff);
  expect(await source(/\/memory\/\w+/.exec(page)[0])).toMatch(diff);
});

test('the queue shows a pause, what waits, and dead letters without their secrets', async () => {
  const t = await setUp(scripted({}));
  const { read } = await serveDashboard(t);
  await t.cli(['pause']);
  await t.cli(['emit', '--source', 'backups', '--kind', 'failed', '--summary', 'The dump failed']);
  const was = { is: 'due', task: { is: 'report', report: { source: 'pager', summary: 'Disk at 95%' } } };
  const state = { is: 'dead', was, problem: `Refused ${fakeToken()}`, at: Date.now() };
  await recordsOf(t).store('12345678-dead', { origin: 'event', actor: '', text: '', state });
  expect(await read('/queue')).toMatch(
    /Paused until beavers resume.*pager: Disk at 95% Refused \[redacted\].*beavers retry 12345678.*backups: The dump failed Queued/,
  );
});

test('the queue lists schedules, and says why one is not loaded', async () => {
  const t = await setUp(scripted({}));
  const { read } = await serveDashboard(t);
  writeMemory(t, {
    'schedules/open.md': `---\ncron: "0 9 1 1 *"\ntimezone: UTC\ndestination: ${t.channel}\nauthor: ${t.owner}\n---\nList them.`,
    'schedules/wrong.md': 'Every day.',
  });
  await expect.poll(() => read('/queue'), { interval: 500 }).toMatch(/not loaded.*wrong\.md.*"0 9 1 1 \*".*open\.md/);
});

test('paging and searching the audit record miss nothing and repeat nothing', async () => {
  const t = await setUp(scripted({}));
  const { source, read } = await serveDashboard(t);
  const { store } = recordsOf(t);
  const start = Date.parse('2026-03-01T12:00Z');
  for (let run = 0; run < 30; run++) {
    const events = [0, 1, 2, 3, 4, 5].map((n) => ({
      type: 'tool-start',
      name: 'read_file',
      input: `call-${run}-${n};`,
    }));
    await store(`run${run}`, {
      at: start + run * DAY_MS,
      actor: `U${run % 2}`,
      text: run === 3 ? 'Почему 100%?' : 'Why?',
      events,
    });
  }
  async function callsFrom(path) {
    const page = await source(path);
    const next = /rel="next" href="\/dashboard([^"]+)"/.exec(page)?.[1].replaceAll('&amp;', '&');
    return [...(page.match(/(?<=<pre>)call-[\d-]+/g) ?? []), ...(next ? await callsFrom(next) : [])];
  }
  const all = await callsFrom('/audit');
  expect([all.length, new Set(all).size, all[0], all.at(-1)]).toEqual([180, 180, 'call-29-5', 'call-0-0']);
  expect(await callsFrom('/audit?kind=tools&person=U1')).toHaveLength(90);
  expect(await callsFrom('/audit?until=2026-03-02')).toHaveLength(12);
  expect(await callsFrom('/audit?text=CALL-0-3;')).toEqual(['call-0-3']);
  expect(await callsFrom('/audit?kind=requests')).toEqual([]);
  for (const text of ['почему', '%'])
    expect(await read(`?text=${encodeURIComponent(text)}`)).toMatch(/Cost Почему 100%\? (?!.*Why)/);
  expect(await read('?text=channel')).toContain('No runs match');
});

test('cost is summed by day, is never $0 when unknown, and outlasts the events', async () => {
  const t = await setUp(scripted({}));
  const clock = clockOf(t);
  const now = Date.parse('2030-05-10T12:00Z');
  clock.set('2030-05-10T12:00Z');
  const { read, source } = await serveDashboard(t);
  const { store, db } = recordsOf(t);
  await store('unpriced', { at: now - 2 * DAY_MS, events: [turn(null, 'acme/new')] });
  await store('today', { at: now, events: [turn(null, 'acme/new')] });
  await store('mixed', { at: now - 1000, events: [turn(0.5), turn(0.25)] });
  const days = /2030-05-10 3 3,000 300 \$0\.75 \+ unknown 2030-05-08 1 1,000 100 unknown/;
  expect(await read('/cost')).toMatch(days);
  expect(await source('/cost')).toContain('aria-label="Cost per day. The highest is 2030-05-10: $0.75 + unknown');
  expect(await read('/cost')).not.toContain('$0.00');

  clock.advance(3_600_000);
  expect(await read('/cost')).toMatch(days);
  await db.deleteFrom('events').execute();
  expect(await read('/cost')).toMatch(days);
});

test('unknown events, deleted records and bad addresses each get a page that makes sense', async () => {
  const t = await setUp(scripted({}));
  const { read, request, session } = await serveDashboard(t);
  const { store, record } = recordsOf(t);
  await store('novel', {
    events: [
      { type: 'weather', sky: 'clear', wind: { knots: 3 } },
      { type: 'tool-start', name: 'diff', input: '{"cut' },
    ],
  });
  await store('bare', {});
  await record('deleted', Date.now(), [{ type: 'tool-start', name: 'orphan', input: '' }]);
  expect(await read('/runs/novel')).toMatch(/weather clear.*"knots": 3.*diff \{"cut Did not finish/);
  expect(await read('/runs/bare')).toContain('No model call is on record');
  expect(await read('/audit')).not.toContain('orphan');

  const cookie = await session();
  for (const [path, status, words] of [
    ['/runs/deleted', 404, 'deleted after a time'],
    ['/memory/--all', 404, 'not in memory'],
    ['/nowhere', 404, 'no such page'],
    ['?before=soon', 400, 'whole number'],
    ['/audit?until=2026-02-30', 400, 'not a date'],
    ['/audit?kind=constructor', 400, 'Use requests'],
    [`/audit?text=${'x'.repeat(201)}`, 400, 'at most 200'],
    ['/cost?days=100000', 400, 'one of 7, 30, 90'],
  ]) {
    const response = await request(path, { cookie });
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(words)]);
  }
});

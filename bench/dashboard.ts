import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { openSqlite, sqlRunStore } from '../adapters/sql/index.ts';
import type { RunEvent } from '../ports/run-event.ts';
import type { Trigger } from '../ports/trigger.ts';
import { BIN, heading, report, run, timeEach } from './measure.ts';
import type { Rig } from './rig.ts';

const SPAN_MS = 90 * 24 * 3_600_000;
const VISITS = Array.from({ length: 20 });

/** Three turns and three tool calls. One run in ten is a change. */
function eventsOf(index: number, by: string): RunEvent[] {
  const tokens = { input: 9000, cacheRead: 7000, cacheWrite: 0, output: 300 };
  const turns = [1, 2, 3].flatMap((turn): RunEvent[] => {
    const call = { id: `call-${turn}`, name: 'read_file' };
    return [
      { type: 'turn', model: 'scripted/large', tokens, cost: (index % 997) / 50_000, ms: 2000 },
      {
        type: 'tool-start',
        ...call,
        input: JSON.stringify({ repo: 'bench/subject', path: `src/${index}/${turn}.ts` }),
      },
      { type: 'tool-end', ...call, ok: true, ms: 5 },
    ];
  });
  const change: RunEvent[] = [
    { type: 'decision', digest: index.toString(16).padStart(16, '0'), verdict: 'approved', by },
    { type: 'receipt', text: 'Receipt: published\nTests: passed', published: true, failing: false },
  ];
  const state = (name: string): RunEvent => ({ type: 'state', state: name });
  return [
    state('accepted'),
    state('answering'),
    ...turns,
    ...(index % 10 ? [] : change),
    state('answered'),
    state('done'),
  ];
}

export async function fill({ requester, owner, channel }: Rig, home: string, count: number): Promise<void> {
  mkdirSync(home);
  const db = openSqlite(join(home, 'beavers.db'));
  const start = Date.now() - SPAN_MS;
  await db.transaction().execute(async (transaction) => {
    const runs = sqlRunStore(transaction);
    for (let index = 0; index < count; index++) {
      const [id, at] = [randomUUID(), start + Math.floor((index * SPAN_MS) / count)];
      const trigger: Trigger = {
        ...{ origin: 'terminal', key: id, messageId: id, lane: id, sentAt: at, actor: requester, authority: 'propose' },
        ...{ automated: false, rich: false, text: `Why does order ${index} fail?`, destination: { channel } },
        audience: { place: channel, external: false, direct: false },
      };
      await runs.create({ id, trigger, state: { is: 'done' }, version: 4, createdAt: at, admitted: false });
      await runs.record(eventsOf(index, owner).map((event, order) => ({ runId: id, at: at + order, event })));
    }
  });
  await db.destroy();
}

export async function benchDashboard(rig: Rig, count = 100_000): Promise<void> {
  const environment = { ...rig.environment, BEAVERS_HOME: join(rig.folder, 'dashboard-home') };
  await fill(rig, environment.BEAVERS_HOME, count);
  const server = await rig.serve(environment);
  try {
    const { origin } = new URL(server.healthUrl);
    const link = await run(process.execPath, [BIN, 'dashboard'], {
      env: { ...environment, BEAVERS_PUBLIC_URL: origin },
    });
    const body = new URLSearchParams({ secret: new URL(link).hash.slice(1) });
    const signedIn = await fetch(link, { method: 'POST', body, redirect: 'manual' });
    const headers = { cookie: signedIn.headers.get('set-cookie')?.split(';')[0] ?? '' };
    const get = async (path: string) => {
      const response = await fetch(`${origin}/dashboard${path}`, { headers });
      if (!response.ok) throw new Error(`/dashboard${path} answered ${response.status}.`);
      return response.text();
    };

    heading(`The dashboard, with ${count} runs over 90 days`);
    report('Cost of 90 days, summed for the first time', { values: await timeEach(['/cost?days=90'], get) });
    const pages = {
      Runs: '',
      'One run': /\/runs\/[\w-]+/.exec(await get(''))?.[0] ?? '/runs/none',
      Approvals: '/approvals',
      Memory: '/memory',
      Queue: '/queue',
      'Cost of 90 days': '/cost?days=90',
      Audit: '/audit',
      'Audit, 80 days back': `/audit?before=${Date.now() - (SPAN_MS * 8) / 9}`,
      "Audit, one person's decisions": `/audit?person=${rig.owner}`,
      'Audit, a person with no record': '/audit?person=U0NOBODY',
      'Audit, a word that is nowhere': '/audit?text=nowhere',
      'Runs, a word that is nowhere': '?text=nowhere',
    };
    for (const [name, path] of Object.entries(pages))
      report(name, { values: await timeEach(VISITS, () => get(path)), target: { under: 200, at: 0.95 } });
  } finally {
    await server.stop();
  }
}

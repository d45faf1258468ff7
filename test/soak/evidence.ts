import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from '../support/home-files.ts';
import type { Rig } from './rig.ts';

const asLines = (rows: unknown[]) => rows.map((row) => JSON.stringify(row)).join('\n');

/** A seed fixes the choices and not their timing, so a failure may not come again. Returns the folder that describes it. */
export async function keepEvidence({
  slack,
  logs,
  errands,
  channel,
  channels,
  owner,
  query,
  store,
}: Rig): Promise<string> {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-soak-'));
  const messages = [channel, slack.dm(owner), ...Object.values(channels)].flatMap(slack.messages);
  writeFiles(folder, {
    'serve.log': logs(),
    'errands.jsonl': asLines(errands),
    'messages.jsonl': asLines(messages.map(({ ts, thread_ts, text }) => ({ ts, thread_ts, text }))),
    'slack-calls.jsonl': asLines(slack.calls.map(({ response, ...call }) => ({ ...call, status: response?.status }))),
    'runs.jsonl': asLines(await query('select * from runs')),
    'events.jsonl': asLines(await query('select * from events')),
    'jobs.jsonl': asLines(await query(`select * from ${store.jobs}`)),
  });
  return folder;
}

import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import { gitIn } from '../standins/sample-repository.ts';
import { BIN, heading, report, run, timed, timeEach } from './measure.ts';
import { call, type Rig } from './rig.ts';
import { pick } from './subject.ts';

const SAMPLES = 40;
const PER_FOLDER = 500;

/** The words of this project's own docs, so that notes have a real language's spread of common and rare ones. */
function vocabulary(): string[] {
  const pages = ['architecture', 'changes', 'repositories', 'sandboxes', 'slack', 'pull-requests'];
  return pages.flatMap(
    (page) => readFileSync(join(import.meta.dirname, `../docs/${page}.md`), 'utf8').match(/[a-z]{2,}/g) ?? [],
  );
}

/** The times of one tool's calls, from the runs' own events. */
async function callTimes(home: string, tool: string): Promise<number[]> {
  await setTimeout(1000);
  const db = new DatabaseSync(join(home, 'beavers.db'), { readOnly: true });
  const rows = db
    .prepare(
      "select event ->> 'ms' as ms, event ->> 'ok' as ok from events where event ->> 'type' = 'tool-end' and event ->> 'name' = ?",
    )
    .all(tool);
  db.close();
  if (rows.length === 0 || rows.some(({ ok }) => !ok)) throw new Error(`${tool} failed.`);
  return rows.map(({ ms }) => Number(ms));
}

export async function benchMemory(rig: Rig, count: number, lexical = false): Promise<void> {
  const words = vocabulary();
  const phrase = (seed: string, length: number) =>
    Array.from({ length }, (_, at) => words[pick(`${seed}:${at}`, words.length)]).join(' ');
  const pathOf = (note: number) => `part${Math.floor(note / PER_FOLDER)}/note${note}.md`;
  const source = join(rig.folder, 'generated');
  for (let note = 0; note < count; note++) {
    if (note % PER_FOLDER === 0) mkdirSync(join(source, pathOf(note), '..'), { recursive: true });
    const lines = Array.from({ length: 4 }, (_, line) => `- ${phrase(`${note}:${line}`, 14)}.`);
    writeFileSync(join(source, pathOf(note)), `# ${phrase(`${note}`, 4)}\n\n${lines.join('\n')}\n`);
  }
  // The stand-ins' hub has no model.
  const env = lexical ? rig.environment : { ...rig.environment, HF_ENDPOINT: process.env.HF_ENDPOINT ?? '' };
  const beavers = (...args: string[]) => run(process.execPath, [BIN, 'memory', ...args], { env });
  const memory = join(rig.home, 'memory');
  const samples = Array.from({ length: SAMPLES }, (_, index) => index);
  const few = samples.slice(0, 5);
  heading(`Memory, with ${count} notes`);

  report('beavers memory import', { values: [await timed(() => beavers('import', source))] });
  report('The first beavers memory search, which builds the index', {
    values: [await timed(() => beavers('search', 'queue'))],
  });
  const grep: [string, number[]] = [
    'git grep',
    await timeEach(few, () => run('git', ['grep', '-il', 'queue'], { cwd: memory })),
  ];
  report('beavers memory search', {
    values: await timeEach(few, (at) => beavers('search', phrase(`q${at}`, 6))),
    baseline: grep,
  });
  const afterEdit = (at: number) => {
    appendFileSync(join(memory, 'notes/generated', pathOf(at)), `- ${phrase(`edit${at}`, 10)}.\n`);
    return beavers('search', phrase(`edit${at}`, 6));
  };
  report('The same, after an edit on disk', { values: await timeEach(few, afterEdit) });

  const server = await rig.serve(env);
  try {
    let turn = 0;
    rig.script(async (index) => {
      if (index > 0) return { text: 'Found.' };
      // A real model takes longer than this to ask, and the embedding model loads meanwhile.
      if (turn === 0) await setTimeout(1500);
      return call('search_memory', { query: phrase(`query${turn++}`, 8) });
    });
    const answers = await timeEach(samples, () => rig.ask('Anything?'));
    const { search } = (await (await fetch(server.healthUrl)).json()) as { search: { ranking: string } };
    report(`search_memory in a run, ${search.ranking}, with its look at the disk`, {
      values: await callTimes(rig.home, 'search_memory'),
      baseline: grep,
      target: { under: 300, at: 0.95 },
    });
    report('That mention, to its whole answer', { values: answers.slice(1) });

    rig.model.setScript(({ tools, messages }) =>
      tools.includes('edit_memory') && messages.length === 1
        ? call('edit_memory', { file: `notes/generated/${pathOf(turn)}`, add: [phrase(`fact${turn++}`, 10)] })
        : { text: 'Done.' },
    );
    for (const _ of samples) {
      const { thread_ts: thread = '' } = await rig.ask('A fact.');
      await rig.slack.waitFor(() => rig.replies(rig.channel, thread).length === 2);
      await setTimeout(200);
    }
    const writes = await callTimes(rig.home, 'edit_memory');
    await server.stop();
    const commit = async (at: number) => {
      appendFileSync(join(memory, 'team.md'), `- ${at}\n`);
      gitIn(memory, 'commit', '--quiet', '--message=Baseline', 'team.md');
    };
    report("A curator's write", {
      values: writes,
      baseline: ['git commit', await timeEach(few, commit)],
      target: { under: 100, at: 0.95 },
    });
  } finally {
    await server.stop();
  }
}

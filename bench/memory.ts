import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gitIn } from '../standins/sample-repository.ts';
import { generateNotes, lendVectors, pathOf, phrase } from './generated-notes.ts';
import { BIN, heading, report, run, timed, timeEach } from './measure.ts';
import { call, type Rig } from './rig.ts';
import { lastCallTimes } from './tool-times.ts';

type Environment = Rig['environment'];
type Baseline = [string, number[]];

const SAMPLES = Array.from({ length: 40 }, (_, index) => index);
const FEW = SAMPLES.slice(0, 5);
/** The model embeds about 15 notes a second, so 10,000 would take over ten minutes. */
const MOST_EMBEDDED = 500;
/** They share no word, so only a search by meaning finds the one from the other. */
const PLANTED = { note: 'A kitten sleeps on the sofa.', query: 'feline napping couch' };
const MODEL_WAIT_MS = 60_000;

const beavers = (env: Environment, ...args: string[]) => run(process.execPath, [BIN, 'memory', ...args], { env });

async function benchMemoryCommands({ environment, folder, home }: Rig, count: number): Promise<Baseline> {
  const source = generateNotes(join(folder, 'generated'), count);
  const search = (query: string) => beavers(environment, 'search', query);
  report('beavers memory import', { values: [await timed(() => beavers(environment, 'import', source))] });
  report('The first beavers memory search, which builds the index', { values: [await timed(() => search('queue'))] });
  const grep = () => run('git', ['grep', '-il', 'queue'], { cwd: join(home, 'memory') });
  const baseline: Baseline = ['git grep', await timeEach(FEW, grep)];
  report('beavers memory search', { values: await timeEach(FEW, (at) => search(phrase(`q${at}`, 6))), baseline });
  const afterEdit = (at: number) => {
    appendFileSync(join(home, 'memory/notes/generated', pathOf(at)), `- ${phrase(`edit${at}`, 10)}.\n`);
    return search(phrase(`edit${at}`, 6));
  };
  report('The same, after an edit on disk', { values: await timeEach(FEW, afterEdit) });
  return baseline;
}

/** Gives what the tool found. */
async function searchInRun(rig: Rig, query: string): Promise<string> {
  let found = '';
  rig.script((index, result) => {
    found = result;
    return index === 0 ? call('search_memory', { query }) : { text: 'Found.' };
  });
  await rig.ask('Anything?');
  return found;
}

async function benchSearchTool(rig: Rig, ranking: 'lexical' | 'hybrid', baseline: Baseline): Promise<void> {
  const answers = await timeEach(SAMPLES, (at) => searchInRun(rig, phrase(`query${at}`, 8)));
  report(`search_memory in a run, ${ranking}, with its look at the disk`, {
    values: await lastCallTimes(rig.home, 'search_memory', SAMPLES.length),
    baseline,
    target: { under: 300, at: 0.95 },
  });
  report('That mention, to its whole answer', { values: answers.slice(1) });
}

async function timeCuratorWrites(rig: Rig): Promise<number[]> {
  for (const at of SAMPLES) {
    rig.model.setScript(({ tools, messages }) =>
      tools.includes('edit_memory') && messages.length === 1
        ? call('edit_memory', { file: `notes/generated/${pathOf(at)}`, add: [phrase(`fact${at}`, 10)] })
        : { text: 'Done.' },
    );
    const { thread_ts: thread = '' } = await rig.ask('A fact.');
    await rig.slack.waitFor(() => rig.replies(rig.channel, thread).length === 2);
    await setTimeout(200);
  }
  return lastCallTimes(rig.home, 'edit_memory', SAMPLES.length);
}

async function benchHybrid(rig: Rig, count: number, baseline: Baseline): Promise<void> {
  const env = { ...rig.environment, HF_ENDPOINT: process.env.HF_ENDPOINT ?? '' };
  const lender = { ...env, BEAVERS_HOME: join(rig.folder, 'embedded-home') };
  const embedded = Math.min(count, MOST_EMBEDDED);
  await beavers(lender, 'import', generateNotes(join(rig.folder, 'embedded'), embedded));
  report(`The first beavers memory search of ${embedded} notes, which embeds them`, {
    values: [await timed(() => beavers(lender, 'search', 'queue'))],
  });
  // Brings the index up to date first, so that no note is left for the server to embed.
  await beavers(rig.environment, 'search', 'queue');
  lendVectors(lender.BEAVERS_HOME, rig.home);

  writeFileSync(join(rig.home, 'memory/planted.md'), PLANTED.note);
  const server = await rig.serve(env);
  try {
    const findsByMeaning = async () => (await searchInRun(rig, PLANTED.query)).includes(PLANTED.note);
    const deadline = Date.now() + MODEL_WAIT_MS;
    while (!(await findsByMeaning())) if (Date.now() > deadline) throw new Error('Search did not become hybrid.');
    await benchSearchTool(rig, 'hybrid', baseline);
    if (!(await findsByMeaning())) throw new Error('Search did not stay hybrid.');
  } finally {
    await server.stop();
  }
}

/** The stand-ins' hub has no model, so search is lexical until the last part. */
export async function benchMemory(rig: Rig, count: number, lexicalOnly = false): Promise<void> {
  heading(`Memory, with ${count} notes`);
  const grep = await benchMemoryCommands(rig, count);
  const server = await rig.serve();
  const writes = await benchSearchTool(rig, 'lexical', grep)
    .then(() => timeCuratorWrites(rig))
    .finally(server.stop);
  const commit = async (at: number) => {
    appendFileSync(join(rig.home, 'memory/team.md'), `- ${at}\n`);
    gitIn(join(rig.home, 'memory'), 'commit', '--quiet', '--message=Baseline', 'team.md');
  };
  report("A curator's write", {
    values: writes,
    baseline: ['git commit', await timeEach(FEW, commit)],
    target: { under: 100, at: 0.95 },
  });
  if (!lexicalOnly) await benchHybrid(rig, count, grep);
}

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { gitIn } from '../standins/sample-repository.ts';
import { createDatabase, hasPostgres, startPostgres } from '../test/support/postgres-server.ts';
import { heading, report, timed } from './measure.ts';
import { type Rig, startRig, timeMention } from './rig.ts';
import { BURST, burst, MODEL_MS } from './slack.ts';

const STARTS = 3;
const MENTIONS = 30;

const MEASURES = {
  start: 'Start to socket open',
  sign: 'Mention to first visible sign',
  model: 'Mention to model request',
  answer: 'Mention to whole answer',
  burst: `${BURST} mentions at once, with a ${MODEL_MS} ms model`,
};
type Times = Record<keyof typeof MEASURES, number[]>;

/** The last one is restarted beside the others. Its first start, which makes tables and memory, is not counted. */
async function measure(rig: Rig, environments: Rig['environment'][]): Promise<Times> {
  const times: Times = { start: [], sign: [], model: [], answer: [], burst: [] };
  const servers: Awaited<ReturnType<Rig['serve']>>[] = [];
  try {
    for (const environment of environments) servers.push(await rig.serve(environment));
    for (let count = 0; count < STARTS; count++) {
      await servers.pop()?.stop();
      times.start.push(await timed(async () => servers.push(await rig.serve(environments.at(-1)))));
    }
    // Each replica first loads what an answer needs.
    for (let count = 0; count < 3 * environments.length; count++) await timeMention(rig);

    for (let count = 0; count < MENTIONS; count++) {
      await setTimeout(100);
      const mention = await timeMention(rig);
      for (const key of ['sign', 'model', 'answer'] as const) times[key].push(mention[key]);
    }
    times.burst.push(await burst(rig));
    return times;
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    await rig.close();
  }
}

async function onPostgres(source: string, url: string, replicas: number): Promise<Times> {
  const database = await createDatabase(url, `beavers_bench_${randomBytes(6).toString('hex')}`);
  try {
    const rig = await startRig(source);
    const remote = join(rig.folder, 'memory.git');
    gitIn(rig.folder, 'init', '--quiet', '--bare', '--initial-branch=main', remote);
    const environments = Array.from({ length: replicas }, (_, index) => ({
      ...rig.environment,
      BEAVERS_DATABASE_URL: database.url,
      BEAVERS_MEMORY_REMOTE: remote,
      BEAVERS_HOME: join(rig.folder, `replica${index}`),
    }));
    return await measure(rig, environments);
  } finally {
    await database.drop();
  }
}

export async function benchReplicas(source: string, url?: string): Promise<void> {
  if (!url && !hasPostgres) return console.log('\nPostgreSQL was not measured. Install it, or give --postgres URL.');
  const server = url ? { url, stop() {} } : await startPostgres();
  try {
    const rig = await startRig(source);
    const alone = await measure(rig, [rig.environment]);
    for (const [replicas, title] of [
      [1, 'PostgreSQL, one replica'],
      [3, 'PostgreSQL, three replicas on this machine, each with its own model slots'],
    ] as const) {
      const times = await onPostgres(source, server.url, replicas);
      heading(title);
      for (const [key, name] of Object.entries(MEASURES) as [keyof Times, string][])
        report(name, { values: times[key], baseline: ['one process on SQLite', alone[key]] });
    }
  } finally {
    await server.stop();
  }
}

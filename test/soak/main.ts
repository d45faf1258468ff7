// The soak, as a program of its own so that it can have its own mounts and processes. soak.test.ts starts it.
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as checks from './checks.ts';
import { diceOf } from './dice.ts';
import { errandsOf, ownsUpToFailure, titled } from './errands.ts';
import { keepEvidence } from './evidence.ts';
import { faultsOf } from './faults.ts';
import { SCHEDULE_MINUTES, startRig, until } from './rig.ts';
import { unnoticedHarms } from './sabotage.ts';

const EVERY_KIND = ['question', 'fact', 'approved', 'rejected', 'hook', 'issue', 'check'];
const MIX = [...EVERY_KIND, ...Array(5).fill('question'), 'fact', 'hook', 'hook', 'hook'];
// People hold back while this much is unfinished, so that a slow machine gets less work and no endless backlog.
const BACKLOG = 40;

const options = {
  minutes: { type: 'string' },
  seed: { type: 'string' },
  database: { type: 'string' },
  'in-namespaces': { type: 'boolean' },
};
const { minutes, seed, database, 'in-namespaces': inNamespaces = false } = parseArgs({ options }).values;
if (!(Number(minutes) > 0)) throw new Error(`BEAVERS_SOAK_MINUTES is "${minutes}". Give a number, such as 20.`);

const rig = await startRig(inNamespaces, database);
const { server, servers } = rig;
const faults = faultsOf(rig, seed);
const begin = errandsOf(rig, seed);
const dice = diceOf(seed, 'errands');

/** A full disk holds nobody back. */
const backlog = async () => (await rig.unfinished().catch(() => [])).length;
const areServing = () => servers.every(({ origin }) => origin);

/** Waits for people and for Beavers. The clock runs ahead meanwhile, past each wait before a retry. */
async function settle(people: Promise<void>[]) {
  const ticking = setInterval(() => rig.advance(0.25), 1000);
  await Promise.all(people);
  const isAcknowledged = () => {
    const acknowledged = new Set(rig.slack.acks.map(({ payload }) => payload.event?.ts));
    return rig.errands.every(({ ts }) => !ts || acknowledged.has(ts));
  };
  const isIdle = async () => areServing() && isAcknowledged() && (await backlog()) === 0;
  await until(isIdle);
  if ((await rig.query("select id from runs where state_name = 'dead'")).length > 0) await rig.cli('retry', '--all');
  await until(isIdle);
  clearInterval(ticking);
}

async function stretch(share: number, { kills }: { kills: boolean }) {
  const signal = AbortSignal.timeout(Math.round(minutes * share * 60_000));
  const people = [faults.rage(signal, { kills })];
  const ticking = setInterval(() => rig.advance(SCHEDULE_MINUTES / 2), 4000);
  // An order that waits keeps a sandbox ready, which would be taken for a leak.
  for (const kind of dice.deal(kills ? [...MIX, 'waiting'] : MIX)) {
    if (signal.aborted) break;
    await until(async () => signal.aborted || (await backlog()) < BACKLOG);
    people.push(begin(kind));
    await setTimeout(dice.between(0, 700));
  }
  clearInterval(ticking);
  await settle(people);
}

/** With no fault, one errand of each kind must succeed, and the schedule must fire. Then the process is measured. */
async function calm() {
  const digests = () => rig.shown(rig.channels.digests).length;
  const before = digests();
  rig.advance(SCHEDULE_MINUTES);
  await settle(EVERY_KIND.map((kind) => begin(kind, true)));
  if (!(await until(() => digests() > before))) throw new Error('The schedule no longer fires.');
  await until(async () => (await backlog()) === 0 && checks.memoryFaults(rig).length === 0, 30_000);
  // Connections that are kept alive close within five seconds of their last use.
  await setTimeout(5500);
  return { ...(await server.measure()), processes: checks.processesOf(rig).length };
}

const listed = (counts: object) =>
  Object.entries(counts)
    .sort()
    .map(([name, count]) => `${name} ${count.length ?? count}`)
    .join(', ');

function summary(start, end, errandsBetween: number): string[] {
  const said = rig.shown(rig.channel);
  const figure = (name: string) => `${start[name].toFixed(0)} to ${end[name].toFixed(0)}`;
  const results = {
    'failures owned up to': said.filter(ownsUpToFailure),
    'pull requests': rig.repo.hosted.pullRequests,
    receipts: titled(said, 'Receipt'),
    'schedule posts': rig.shown(rig.channels.digests),
    'model calls': rig.model.requests,
    'starts that failed': servers.reduce((sum, { failedStarts }) => sum + failedStarts, 0),
  };
  return [
    `Soak of ${minutes} minutes with seed ${seed}, on ${database ? 'two replicas and PostgreSQL' : 'SQLite'}, stand-ins and a scripted model.`,
    ...(rig.hasSmallDisk ? [] : ['No disk was filled: a mount namespace is not allowed here.']),
    `Errands: ${listed(Object.groupBy(rig.errands, ({ kind }) => kind))}.`,
    `Faults: ${listed(faults.counts)}.`,
    `Results: ${listed(results)}.`,
    `Over ${errandsBetween} errands with no kill: heap ${figure('heapMb')} MB, resident ${figure('rssMb')} MB, ` +
      `open files ${figure('files')}, processes ${figure('processes')}.`,
  ];
}

async function soak(): Promise<boolean> {
  if (!(await until(areServing))) throw new Error(`Beavers did not start.\n${rig.logs().slice(-2000)}`);
  await stretch(0.55, { kills: true });
  // The process first loads and compiles all that it will use.
  await stretch(0.1, { kills: false });
  const start = await calm();
  const errandsBefore = rig.errands.length;
  await stretch(0.35, { kills: false });
  const end = await calm();

  const pages = await checks.dashboardPages(rig);
  const noticedLeaks = checks.growth(end, await server.measure('leak')).join();
  await rig.stop('SIGTERM');
  await until(() => checks.leftBehind(rig).length === 0, 15_000);
  console.log(summary(start, end, rig.errands.length - errandsBefore).join('\n'));

  const verdicts = {
    Lost: await checks.lost(rig),
    'Doubled or not owed': await checks.doubled(rig),
    'Published unapproved': checks.unapproved(rig),
    Leaked: await checks.leaked(rig, pages),
    'Wrong in memory': checks.memoryFaults(rig),
    'Left behind': checks.leftBehind(rig),
    Grown: checks.growth(start, end),
    Crashes: servers.flatMap(({ crashes }) => crashes),
  };
  if (Object.values(verdicts).flat().length > 0) console.log(`What failed is described in ${await keepEvidence(rig)}.`);
  verdicts['Planted harms that no check noticed'] = [
    ...['heapMb', 'files'].filter((figure) => !noticedLeaks.includes(figure)),
    ...(await unnoticedHarms(rig)),
  ];
  for (const [name, problems] of Object.entries(verdicts))
    console.log([`${name}: ${problems.length}`, ...problems.slice(0, 10)].join('\n  '));
  return Object.values(verdicts).flat().length === 0;
}

const passed = await soak().finally(() => rig.close());
console.log(passed ? 'The soak passed.' : 'The soak failed.');
process.exit(passed ? 0 : 1);

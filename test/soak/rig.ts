import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { startWorld } from '../../standins/world.ts';
import { REPO, ROOT } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { writeFiles } from '../support/home-files.ts';
import { script } from './script.ts';
import { supervise } from './server.ts';
import { postgresStore, sqliteStore } from './stores.ts';

export const SCHEDULE_MINUTES = 5;
const PATIENCE_MS = 120_000;

const settings = ({ hooks, issues, checks }) => `
limits = { requests_per_hour = 100000, ci_poll_seconds = 5, minutes = 600, change_minutes = 600 }
unattended = { spacing_seconds = 0, poll_seconds = 60, investigations_per_hour = 1000 }
sources.pager = { token_env = "PAGER_TOKEN", channel = "${hooks}" }

[repos."${REPO}"]
test = "node test/shipping.test.js"
triage.channel = "${issues}"
ci_failures.channel = "${checks}"
`;

function mountSmallDisk(folder: string): boolean {
  try {
    execFileSync('/bin/mount', ['-t', 'tmpfs', '-o', 'size=192m,mode=700', 'soak', folder], { stdio: 'ignore' });
    return true;
  } catch {
    return false;
  }
}

export type Rig = Awaited<ReturnType<typeof startRig>>;

/** The stand-ins, and a Beavers with every kind of work switched on. With a database's address, two replicas. */
export async function startRig(inNamespaces: boolean, database?: string) {
  // Slack gives up after three retries. Here it goes on, so that every mention is acknowledged in the end.
  const world = await startWorld(script, { rateLimits: false, retryDelaysMs: Array(200).fill(0) });
  const { slack, home, folder } = world;
  const repo = world.addRepository(REPO, SHOP);
  const channels = Object.fromEntries(
    ['hooks', 'issues', 'checks', 'digests'].map((name) => [name, slack.addChannel({ name })]),
  );
  const remote = join(folder, 'memory.git');
  if (database) gitIn(folder, 'init', '--quiet', '--bare', '--initial-branch=main', remote);
  const environment = {
    ...(database && { BEAVERS_DATABASE_URL: database, BEAVERS_MEMORY_REMOTE: remote }),
    ...{ PATH: process.env.PATH, HOME: process.env.HOME, ...world.environment, BEAVERS_REPOS: REPO },
    ...{ GITHUB_WEBHOOK_SECRET: 'the-secret-of-the-webhook', PAGER_TOKEN: 'the-token-of-the-pager' },
  };
  const clock = clockOf({ folder, environment });
  const cli = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [join(ROOT, 'bin/beavers.js'), ...args], { env: environment })).stdout;

  const homes = database ? [home, join(folder, 'replica')] : [home];
  for (const each of homes) mkdirSync(each, { mode: 0o700 });
  const hasSmallDisk = inNamespaces && mountSmallDisk(home);
  for (const each of homes) writeFiles(each, { 'beavers.toml': settings(channels) });
  await cli('status');
  const terms = `cron: "*/${SCHEDULE_MINUTES} * * * *"\ntimezone: UTC\ndestination: ${channels.digests}\nauthor: ${world.owner}`;
  writeFiles(home, { 'memory/schedules/digest.md': `---\n${terms}\n---\nSend the digest.\n` });
  const servers = homes.map((each) => supervise({ ...environment, BEAVERS_HOME: each }, folder));
  const stop = (signal: NodeJS.Signals) => Promise.all(servers.map((server) => server.stop(signal)));
  const store = database ? postgresStore(database) : sqliteStore(home);
  const { query } = store;

  return {
    ...{ ...world, environment, repo, channels, homes, servers, store, inNamespaces, hasSmallDisk, cli, query, stop },
    /** The one that is measured, and whose disk fills. */
    server: servers[0],
    logs: () => servers.map(({ log }) => log).join('\n'),
    /** What people asked for, and what became of it at their end. */
    errands: [],
    /** Where people last left the default branch. */
    main: repo.commit,

    /** What Beavers shows in a channel, or in one of its threads. */
    shown: (channel: string, thread?: string) =>
      (thread ? slack.thread(channel, thread) : slack.messages(channel)).filter(({ user }) => user === slack.botUserId),

    /** Runs and their jobs that have work left. */
    unfinished: () =>
      query(`select state_name as what from runs where state_name not in ('done', 'waiting', 'kept', 'offered', 'dead')
        union all select ${store.queue} from ${store.jobs}
        where ${store.queue} in ('answers', 'notices', 'changes', 'curation', 'unattended')`),

    advance(minutes: number) {
      clock.advance(minutes * 60_000);
      store.advance?.(minutes);
      repo.hosted.clockAheadMs += minutes * 60_000;
    },

    async close() {
      await stop('SIGKILL');
      if (hasSmallDisk) execFileSync('/bin/umount', ['--lazy', home]);
      rmSync(home, { recursive: true, force: true, maxRetries: 5 });
      await world.close();
    },
  };
}

/** The first truthy result, or undefined if none comes. The checks then say what is missing. */
export async function until<T>(look: () => T | Promise<T>, patienceMs = PATIENCE_MS): Promise<T | undefined> {
  for (const end = Date.now() + patienceMs; Date.now() < end; await setTimeout(100)) {
    const found = await look();
    if (found) return found;
  }
  return undefined;
}

import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { SHOP } from '../../standins/sample-repository.ts';
import { startWorld } from '../../standins/world.ts';
import { REPO, ROOT } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';
import { writeFiles } from '../support/home-files.ts';
import { script } from './script.ts';
import { supervise } from './server.ts';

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

/** The stand-ins, and a Beavers with every kind of work switched on. */
export async function startRig(inNamespaces: boolean) {
  // Slack gives up after three retries. Here it goes on, so that every mention is acknowledged in the end.
  const world = await startWorld(script, { rateLimits: false, retryDelaysMs: Array(200).fill(0) });
  const { slack, home, folder } = world;
  const repo = world.addRepository(REPO, SHOP);
  const channels = Object.fromEntries(
    ['hooks', 'issues', 'checks', 'digests'].map((name) => [name, slack.addChannel({ name })]),
  );
  const environment = {
    ...{ PATH: process.env.PATH, HOME: process.env.HOME, ...world.environment, BEAVERS_REPOS: REPO },
    ...{ GITHUB_WEBHOOK_SECRET: 'the-secret-of-the-webhook', PAGER_TOKEN: 'the-token-of-the-pager' },
  };
  const clock = clockOf({ folder, environment });
  const cli = async (...args: string[]) =>
    (await promisify(execFile)(process.execPath, [join(ROOT, 'bin/beavers.js'), ...args], { env: environment })).stdout;

  mkdirSync(home, { mode: 0o700 });
  const hasSmallDisk = inNamespaces && mountSmallDisk(home);
  writeFiles(home, { 'beavers.toml': settings(channels) });
  await cli('status');
  const terms = `cron: "*/${SCHEDULE_MINUTES} * * * *"\ntimezone: UTC\ndestination: ${channels.digests}\nauthor: ${world.owner}`;
  writeFiles(home, { 'memory/schedules/digest.md': `---\n${terms}\n---\nSend the digest.\n` });
  const server = supervise(environment, folder);

  function query(sql: string) {
    const db = new DatabaseSync(join(home, 'beavers.db'), { timeout: 5000 });
    try {
      return db.prepare(sql).all();
    } finally {
      db.close();
    }
  }

  return {
    ...{ ...world, environment, repo, channels, server, inNamespaces, hasSmallDisk, cli, query },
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
        union all select queue from jobs where queue in ('answers', 'notices', 'changes', 'curation', 'unattended')`),

    advance(minutes: number) {
      clock.advance(minutes * 60_000);
      repo.hosted.clockAheadMs += minutes * 60_000;
    },

    async close() {
      await server.stop('SIGKILL');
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

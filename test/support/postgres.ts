import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, globSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, beforeAll, expect, vi } from 'vitest';

const programs = process.env.BEAVERS_TEST_POSTGRES ?? globSync('/usr/lib/postgresql/*/bin').sort().at(-1) ?? '';
export const hasPostgres = existsSync(join(programs, 'initdb'));
if (!hasPostgres)
  console.warn('PostgreSQL is not installed, so its tests are skipped. BEAVERS_TEST_POSTGRES names its bin folder.');

// PostgreSQL refuses to run as root.
const NOBODY = process.getuid() === 0 ? { uid: 65_534, gid: 65_534 } : {};

/** A real server for this file's tests, on a socket in a folder of its own. Returns what makes an empty database. */
export function usePostgres() {
  let [folder, server, databases] = ['', undefined, 0];
  const urlOf = (name) => `postgres://beavers@/${name}?host=${folder}`;
  const ask = async (url, text) => {
    const client = new pg.Client(url);
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  };

  beforeAll(async () => {
    if (!hasPostgres) return;
    folder = mkdtempSync(join(tmpdir(), 'beavers-pg-'));
    chmodSync(folder, 0o777);
    const options = { ...NOBODY, cwd: folder, stdio: 'ignore' };
    execFileSync(
      join(programs, 'initdb'),
      ['-D', 'data', '-U', 'beavers', '-A', 'trust', '-E', 'UTF8', '--no-sync', '--locale=C.UTF-8'],
      options,
    );
    server = spawn(
      join(programs, 'postgres'),
      ['-D', 'data', '-k', folder, '-h', '', '-c', 'max_connections=300'],
      options,
    );
    await vi.waitFor(() => ask(urlOf('postgres'), 'select 1'), 60_000);
  });

  afterAll(async () => {
    if (!server) return;
    server.kill('SIGQUIT');
    await once(server, 'exit');
    rmSync(folder, { recursive: true });
  });

  return async () => {
    const name = `test${++databases}`;
    await ask(urlOf('postgres'), `create database ${name}`);
    return { url: urlOf(name), query: (text) => ask(urlOf(name), text) };
  };
}

/** Points the test's Beavers at the database and at a remote for memory, and gives each replica a home of its own. */
export function replicasOf(t, database, toml = '') {
  const remote = join(t.folder, 'memory.git');
  execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', remote]);
  Object.assign(t.environment, { BEAVERS_DATABASE_URL: database.url, BEAVERS_MEMORY_REMOTE: remote });
  const homeOf = (index) => join(t.folder, `replica${index}`);
  return {
    remote,
    homeOf,
    query: database.query,
    start(index, extra = {}) {
      mkdirSync(homeOf(index), { recursive: true });
      writeFileSync(join(homeOf(index), 'beavers.toml'), toml);
      return t.serve({ BEAVERS_HOME: homeOf(index), ...extra });
    },
    settled: (runs = 1, timeout = 60_000) =>
      expect
        .poll(
          () =>
            database.query(`select (select count(*) >= ${runs} from runs where state_name = 'done') as enough,
          (select count(*) from runs where state_name not in ('done', 'waiting', 'kept', 'offered', 'dead'))::int as open,
          (select count(*) from beavers_queue.job)::int as jobs`),
          { timeout, interval: 100 },
        )
        .toEqual([{ enough: true, open: 0, jobs: 0 }]),
  };
}

import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { createDatabase, hasPostgres, startPostgres } from './postgres-server.ts';

export { hasPostgres };

if (!hasPostgres)
  console.warn('PostgreSQL is not installed, so its tests are skipped. BEAVERS_TEST_POSTGRES names its bin folder.');

/** A real server for this file's tests. Returns what makes an empty database. */
export function usePostgres() {
  let [server, databases] = [undefined, 0];
  beforeAll(async () => {
    if (hasPostgres) server = await startPostgres();
  });
  afterAll(() => server?.stop());
  return () => createDatabase(server.url, `test${++databases}`);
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

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, globSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pRetry from 'p-retry';
import pg from 'pg';

const programs = process.env.BEAVERS_TEST_POSTGRES ?? globSync('/usr/lib/postgresql/*/bin').sort().at(-1) ?? '';
export const hasPostgres = existsSync(join(programs, 'initdb'));

// PostgreSQL refuses to run as root.
const NOBODY = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};

export async function ask(url: string, text: string) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

/** Makes an empty database beside the one at `url`. */
export async function createDatabase(url: string, name: string) {
  await ask(url, `create database ${name}`);
  const own = url.replace(/^(\w+:\/\/[^/?]*)[^?]*/, `$1/${name}`);
  return {
    url: own,
    query: (text: string) => ask(own, text),
    drop: () => ask(url, `drop database ${name} with (force)`),
  };
}

/** A real server, on a socket in a folder of its own. */
export async function startPostgres() {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-pg-'));
  chmodSync(folder, 0o777);
  const options = { ...NOBODY, cwd: folder, stdio: 'ignore' } as const;
  execFileSync(
    join(programs, 'initdb'),
    ['-D', 'data', '-U', 'beavers', '-A', 'trust', '-E', 'UTF8', '--no-sync', '--locale=C.UTF-8'],
    options,
  );
  const server = spawn(
    join(programs, 'postgres'),
    ['-D', 'data', '-k', folder, '-h', '', '-c', 'max_connections=300'],
    options,
  );
  const url = `postgres://beavers@/postgres?host=${folder}`;
  await pRetry(() => ask(url, 'select 1'), { retries: 1200, factor: 1, minTimeout: 50 });
  return {
    url,
    async stop() {
      server.kill('SIGQUIT');
      await once(server, 'exit');
      rmSync(folder, { recursive: true });
    },
  };
}

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { createDatabase, startPostgres } from '../support/postgres-server.ts';

const {
  BEAVERS_SOAK_MINUTES: minutes = '0.75',
  BEAVERS_SOAK_SEED: seed = '1',
  BEAVERS_SOAK_ON: store = 'sqlite',
} = process.env;
// The shell is process 1 there, and collects orphans. Mounts and processes all end with it.
const NAMESPACES = ['unshare', '--mount', '--pid', '--mount-proc', '--kill-child', 'sh', '-c', '"$@"; exit', 'sh'];
const MAIN = fileURLToPath(new URL('./main.ts', import.meta.url));
const SETTLING_MINUTES = 15;

/** The server runs outside the soak's namespaces, where every process counts as Beavers' own. */
async function databaseOptions(): Promise<string[]> {
  if (store === 'sqlite') return [];
  if (store !== 'postgres') throw new Error(`BEAVERS_SOAK_ON is "${store}". Give sqlite or postgres.`);
  const server = await startPostgres();
  onTestFinished(server.stop);
  return ['--database', (await createDatabase(server.url, 'soak')).url];
}

test.runIf(process.platform === 'linux')(
  'among kills, outages and a full disk, nothing is lost, doubled, published unapproved, leaked or left behind',
  async () => {
    const isAllowed = spawnSync(NAMESPACES[0], [...NAMESPACES.slice(1), 'true']).status === 0;
    const soak = [process.execPath, MAIN, '--minutes', minutes, '--seed', seed, ...(await databaseOptions())];
    const [program, ...args] = isAllowed ? [...NAMESPACES, ...soak, '--in-namespaces'] : soak;
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    let summary = '';
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (summary += chunk));
    const [code] = await once(child, 'close');
    process.stdout.write(summary);
    expect([code, summary]).toEqual([0, expect.stringContaining('The soak passed.')]);
  },
  ((Number(minutes) || 0) + SETTLING_MINUTES) * 60_000,
);

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { ROOT } from '../support/beavers.ts';

const PROBED = ['--expose-gc', '--import', import.meta.resolve('./probe.js')];

/** Keeps `beavers serve` running, as a service manager would, and keeps all that it prints. */
export function supervise(env: NodeJS.ProcessEnv, cwd: string) {
  const server = {
    child: undefined,
    /** Empty while it is not serving. */
    origin: '',
    log: '',
    failedStarts: 0,
    /** The last words of each process that was serving, and ended unasked. */
    crashes: [] as string[],

    kill: () => server.child.kill('SIGKILL'),

    async measure(order: 'measure' | 'leak' = 'measure') {
      server.child.send(order);
      const [figures] = await once(server.child, 'message', { signal: AbortSignal.timeout(60_000) });
      return figures;
    },

    async stop(signal: NodeJS.Signals) {
      isWanted = false;
      server.child.kill(signal);
      await running;
    },
  };
  let isWanted = true;

  async function serveOnce() {
    const args = [...PROBED, join(ROOT, 'bin/beavers.js'), 'serve'];
    const child = spawn(process.execPath, args, { env, cwd, stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
    server.child = child;
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        output += chunk;
        server.log += chunk;
        if (child.exitCode === null && !child.killed)
          server.origin ||= /Health: (\S+)\/healthz/.exec(output)?.[1] ?? '';
      });
    }
    await once(child, 'exit');
    const wasMeant = child.killed || output.includes('The connection to PostgreSQL broke, so this replica ends');
    if (!wasMeant && server.origin) server.crashes.push(output.slice(-1500));
    else if (!wasMeant) server.failedStarts++;
    server.origin = '';
  }

  const running = (async () => {
    while (isWanted) {
      await serveOnce();
      await setTimeout(200);
    }
  })();
  return server;
}

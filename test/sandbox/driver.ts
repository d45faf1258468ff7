import { onTestFinished } from 'vitest';
import type { CommandOptions, Sandboxes, SandboxLimits, SandboxRequest } from '../../ports/sandbox.ts';

const OPTIONS: CommandOptions = { cwd: '.', timeoutMs: 80_000, keepBytes: 100_000 };

export const LIMITS: SandboxLimits = { memoryMb: 4096, processes: 1024, diskMb: 10_240 };

export type CreateSandboxes = (limits?: Partial<SandboxLimits>) => Sandboxes;

/** Starts a sandbox that ends with the test. */
export async function open(sandboxes: Sandboxes, request: Partial<SandboxRequest> = {}) {
  const sandbox = await sandboxes.start({ lifetimeMs: 120_000, ...request });
  onTestFinished(() => sandbox.kill());
  const run = (command: string, options: Partial<CommandOptions> = {}) =>
    sandbox.run(command, { ...OPTIONS, ...options });
  return { sandbox, run, output: async (command: string) => (await run(command)).output };
}

/** A command that runs a Node script, the one language that every machine running these tests has. */
export function node(script: string): string {
  return `node --input-type=commonjs <<'END_OF_SCRIPT'\n${script}\nEND_OF_SCRIPT\n`;
}

/** A command that prints what a server answers, asked directly and then through the sandbox's proxy. */
export function fetchBothWays(url: string): string {
  const direct = node(
    `fetch('${url}').then((r) => r.text()).catch(() => 'failed').then((t) => console.log('direct', t))`,
  );
  return `${direct}${node(`
    const proxy = new URL(process.env.HTTP_PROXY);
    const login = btoa(decodeURIComponent(proxy.username) + ':' + proxy.password);
    const headers = { 'proxy-authorization': 'Basic ' + login };
    require('http').get({ host: '127.0.0.1', port: proxy.port, path: '${url}/', headers, agent: false }, async (r) =>
      console.log('proxied', await require('stream/consumers').text(r)));`)}`;
}

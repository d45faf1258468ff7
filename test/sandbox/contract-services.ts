import { describe, expect, test } from 'vitest';
import { type CreateSandboxes, node, open } from './driver.ts';

const PORT = '{ host: "127.0.0.1", port: 25432 }';
const SOCKETS = ['HOME', 'TMPDIR'].map((folder) => `{ path: process.env.${folder} + "/socket" }`);

const listen = (where: string, answer: string) =>
  node(`require('net').createServer((client) => client.end('${answer}')).listen(${where})`);

/** Waits for the server, as a service's readiness check would. */
const hear = (where: string) =>
  node(`(function attempt() {
    require('net').connect(${where}).on('error', () => setTimeout(attempt, 20)).pipe(process.stdout);
  })()`);

export function serviceContract(create: CreateSandboxes): void {
  // macOS has one loopback for the host and every sandbox.
  describe.runIf(process.platform === 'linux')('services', () => {
    test('are reached by later commands on a port and on Unix sockets, also after a timeout', async () => {
      const { sandbox, run, output } = await open(create());
      for (const where of [PORT, ...SOCKETS]) await sandbox.serve(listen(where, 'heard'), '.');
      await run('sleep 600', { timeoutMs: 100 });
      for (const where of [PORT, ...SOCKETS]) expect(await output(hear(where))).toBe('heard');
    });

    test('start in their folder, may print without end, and last when they go to the background', async () => {
      const { sandbox, run, output } = await open(create());
      await run('mkdir folder');
      await sandbox.serve('(sleep 0.3; head -c 5000000 /dev/zero && echo alive >new && mv new sign) &', 'folder');
      expect(await output('until [ -e folder/sign ]; do sleep 0.05; done; cat folder/sign')).toBe('alive\n');
      await expect(sandbox.serve('true', '..')).rejects.toThrow('outside the workspace');
    });

    test('use the same port in two sandboxes', async () => {
      const sandboxes = create();
      const both = await Promise.all([open(sandboxes), open(sandboxes)]);
      await Promise.all(both.map(({ sandbox }, index) => sandbox.serve(listen(PORT, `number ${index}`), '.')));
      expect(await Promise.all(both.map(({ output }) => output(hear(PORT))))).toEqual(['number 0', 'number 1']);
    });

    test('run as an ordinary user with a name, as PostgreSQL demands', async () => {
      const { output } = await open(create());
      expect(await output('id -u; id -un')).toMatch(/^[1-9]\d*\n[a-z_][\w-]*\n$/);
    });
  });
}

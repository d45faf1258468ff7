import { describe, expect, test } from 'vitest';
import { type CreateSandboxes, node, open } from './driver.ts';

const hold = (megabytes: number) =>
  node(`const held = Buffer.alloc(${megabytes} << 20, 1); setTimeout(() => held, 60_000)`);

export function limitContract(create: CreateSandboxes): void {
  // The local sandbox watches these limits on Linux only.
  describe.runIf(process.platform === 'linux')('limits', () => {
    test.each([
      ['memory_mb', { memoryMb: 200 }, hold(300)],
      ['processes', { processes: 40 }, 'for _ in {1..60}; do sleep 60 & done; wait'],
      ['disk_mb', { diskMb: 20 }, 'for part in 1 2 3; do head -c 10000000 /dev/zero >big$part; done; sleep 60'],
    ])(
      'end a command that passes %s, name the setting, and leave the sandbox usable',
      async (name, limits, command) => {
        const { run } = await open(create(limits));
        const result = await run(command);
        expect(result.output).toContain(`[sandbox] ${name} in beavers.toml`);
        expect(result.exitCode).not.toBe(0);
        expect(result.timedOut).toBe(false);
        expect(await run('rm -f big*; echo alive')).toMatchObject({ exitCode: 0, output: 'alive\n' });
      },
    );

    test('do not count address space that is only reserved', async () => {
      const { run } = await open(create({ memoryMb: 200 }));
      const reserve =
        'const held = new WebAssembly.Memory({ initial: 1, maximum: 65536 }); setTimeout(() => held, 1500)';
      expect(await run(node(reserve))).toMatchObject({ exitCode: 0, output: '' });
    });
  });
}

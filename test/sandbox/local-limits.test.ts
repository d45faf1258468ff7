import { describe, expect, test } from 'vitest';
import type { SandboxLimits } from '../../ports/sandbox.ts';
import { LIMITS, node, open } from './driver.ts';
import { local, onLinux, useLocalHost } from './local.ts';

useLocalHost();

const limited = (limits: Partial<SandboxLimits>) => open(local({ limits: { ...LIMITS, ...limits } }));
const write = (megabytes: number, file: string) => `head -c ${megabytes}M /dev/zero >${file}`;
const hold = (megabytes: number, sign: string) =>
  node(`const held = Buffer.alloc(${megabytes} << 20, 1);
    require('fs').writeFileSync('${sign}', '');
    setInterval(() => held, 1000)`);
const awaitFile = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;

describe.runIf(onLinux)('limits', () => {
  test('count /tmp and /dev/shm as memory, which is freed with the command', async () => {
    const { output } = await limited({ memoryMb: 50 });
    expect(await output(`${write(30, '/tmp/a')}; ${write(30, '/dev/shm/a')}; sleep 60`)).toContain('memory_mb');
    expect(await output('sleep 0.6; ls -A /dev/shm; ls /tmp/a 2>/dev/null; echo alive')).toBe('alive\n');
  });

  test('leave no other place to write', async () => {
    const { output } = await open(local());
    expect(await output('for folder in / /dev /etc /run /usr; do touch $folder/a && echo $folder; done 2>&-')).toBe('');
  });

  test('count memory that forked processes share once', async () => {
    const { run } = await limited({ memoryMb: 100 });
    const forks = 'held=$(head -c 15M /dev/zero | tr "\\0" a); for _ in {1..15}; do (sleep 1; :) & done; wait';
    expect(await run(forks)).toMatchObject({ exitCode: 0, output: '' });
  });

  test('add services to commands, and end the one that holds most', async () => {
    const { sandbox, run, output } = await limited({ memoryMb: 250 });
    await sandbox.serve(hold(170, 'holding'), '.');
    await run(awaitFile('holding'));
    const result = await run(hold(90, 'also'), { timeoutMs: 4000 });
    expect(result.timedOut).toBe(true);
    expect(result.output).toMatch(/memory_mb in beavers.toml. It was a service.\n$/);
    expect(await output('echo alive')).toBe('alive\n');
  });

  test('count the home, TMPDIR and unreadable folders as disk, even when the command ends at once', async () => {
    const { run, output } = await limited({ diskMb: 20 });
    const result = await run(
      `mkdir shut; ${write(8, 'shut/a')}; chmod 0 shut; ${write(8, '~/a')}; ${write(8, '$TMPDIR/a')}`,
    );
    expect(result.output).toContain('disk_mb');
    expect(result.exitCode).not.toBe(0);
    expect(await output('sleep 0.6; rm ~/a; echo cleaned')).toBe('cleaned\n');
    expect(await output(write(8, '~/a'))).toContain('disk_mb');
  });

  test('end a sandbox that goes on filling a full disk', async () => {
    const { run, output } = await limited({ diskMb: 10 });
    expect(await output(write(12, 'a'))).toContain('disk_mb');
    const again = async () => {
      for (let file = 0; file < 12; file++) await run(write(3, `more${file}`));
    };
    await expect(again()).rejects.toThrow(/dead.*disk_mb/);
  });
});

// Loaded into Beavers with --import and --expose-gc. It reports what the process holds, and can be told to leak.
import processes from 'node:child_process';
import { openSync, readdirSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

// Beavers looks for a run's commits in memory by their time, so those must go by the test's clock too.
const { spawn } = processes;
processes.spawn = (program, args, options) => {
  if (!args?.includes?.('--date-format=now')) return spawn(program, args, options);
  const child = spawn(program, [...args, '--date-format=raw'], options);
  const end = child.stdin.end.bind(child.stdin);
  child.stdin.end = (input) => end(input.replace('> now\n', `> ${Math.floor(Date.now() / 1000)} +0000\n`));
  return child;
};
syncBuiltinESMExports();

const hoard = [];

process.on('message', (order) => {
  if (order === 'leak') {
    hoard.push(new Array(4_000_000).fill(0.5));
    for (let count = 0; count < 40; count++) openSync(import.meta.filename, 'r');
  }
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  process.send({ heapMb: (heapUsed + external) / 1e6, rssMb: rss / 1e6, files: readdirSync('/proc/self/fd').length });
});
process.channel.unref();

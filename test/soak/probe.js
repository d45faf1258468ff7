// Loaded into Beavers with --import and --expose-gc. It reports what the process holds, and can be told to leak.
import { openSync, readdirSync } from 'node:fs';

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

// Plays Beavers for tests that kill it: starts a sandbox, runs one command and prints the result.
import { localSandboxes } from '../../adapters/local-sandbox/index.ts';

const [home = '', command = '', ...hosts] = process.argv.slice(2);
const limits = { memoryMb: 4096, processes: 1024, diskMb: 10_240 };
const sources = JSON.parse(process.env.PRIVATE_SOURCES ?? '{}');
const sandboxes = localSandboxes({ home, hidden: [], hosts, readable: [], limits, ...sources });
const sandbox = await sandboxes.start({ lifetimeMs: 120_000 });
console.log('started');
console.log((await sandbox.run(command, { cwd: '.', timeoutMs: 120_000, keepBytes: 100_000 })).output);
await sandbox.kill();

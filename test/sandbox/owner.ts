// Plays Beavers for tests that kill it: starts a sandbox, runs one command and prints the result.
import { localSandboxes } from '../../adapters/local-sandbox/index.ts';

const [home = '', command = ''] = process.argv.slice(2);
const sandboxes = localSandboxes({ home, hidden: [], hosts: [], readable: [] });
const sandbox = await sandboxes.start({ fill: async (workspace) => console.log(workspace), lifetimeMs: 120_000 });
console.log((await sandbox.run(command, { cwd: '.', timeoutMs: 120_000, keepBytes: 100_000 })).output);
await sandbox.kill();

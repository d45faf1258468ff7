// Plays Beavers for tests that kill it: starts a coder whose commands never end.
import { join } from 'node:path';
import { claudeCodeCoder } from '../../adapters/claude-code/index.ts';
import { codexCoder } from '../../adapters/codex/index.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';

const [id, home = '', model = ''] = process.argv.slice(2);
const make = id === 'codex' ? codexCoder : claudeCodeCoder;
const locks = sqliteLocks(join(home, 'locks'));
const run = make({ home, model: JSON.parse(model), cost: () => 0, maxTurns: 10, locks, onSecret() {} }).begin({
  instructions: 'Work with care.',
  shell: { description: 'Runs a command.', run: () => new Promise(() => {}) },
  deadline: Date.now() + 80_000,
  emit() {},
  signal: new AbortController().signal,
});
console.log(await run.tell('Begin.'));
await run.end();

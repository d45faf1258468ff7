import { startTimer } from '../sandboxing/timer.ts';
import { Commands } from './commands.ts';
import { claimFolder, layoutOf, removeFolder } from './folders.ts';
import { furnish } from './furnish.ts';
import { rememberLookups } from './lookups.ts';
import type { Call, Plan, Reply } from './protocol.ts';

const [folder, lifetimeMs] = process.argv.slice(2);
if (!folder || !process.send) throw new Error('The sandbox helper is started by Beavers, not by hand.');

const layout = layoutOf(folder);
const claimed = claimFolder(folder);
rememberLookups();
// Loading takes a while, so it starts before the plan arrives.
const confinementModule = import('./confinement.ts');
let commands: Commands | undefined;
let ending = false;

async function open(plan: Plan): Promise<undefined> {
  await claimed;
  // sandbox-runtime plants placeholder dotfiles below its working folder, and forbids edits to git settings there.
  process.chdir(layout.runtime);
  const { confine } = await confinementModule;
  commands = new Commands(layout, await confine(plan, layout, furnish(plan, layout)));
}

async function answer(call: Call): Promise<Reply> {
  try {
    if (call.name === 'open') return { id: call.id, output: await open(call.input) };
    if (!commands) throw new Error('The sandbox is not open.');
    return { id: call.id, output: await commands.run(call.input.command, call.input.options) };
  } catch (error) {
    return { id: call.id, error: error instanceof Error ? error.message : String(error) };
  }
}

const end = async () => {
  if (ending) return;
  ending = true;
  try {
    // First, so that Beavers never takes a command that is killed below for one that finished.
    if (process.connected) process.disconnect?.();
    await Promise.allSettled([claimed, commands?.stop()]);
    await removeFolder(folder);
  } finally {
    // The group holds this process and the proxy bridge.
    process.kill(-process.pid, 'SIGKILL');
  }
};

// Their failures are reported by `open`.
void Promise.allSettled([claimed, confinementModule]);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP', 'uncaughtException']) process.on(event, end);
startTimer(end, Number(lifetimeMs));
process.on('message', async (call: Call) => {
  const reply = await answer(call);
  if (process.connected) process.send?.(reply);
});
if (!process.connected) void end();

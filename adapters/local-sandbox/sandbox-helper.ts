import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { startTimer } from '../sandboxing/timer.ts';
import type { Confinement } from './confinement.ts';
import { claimFolder, layoutOf, removeFolder } from './folders.ts';
import { rememberLookups } from './lookups.ts';
import { openSandbox } from './open-sandbox.ts';
import type { Call, OpenSandbox, Plan, Reply } from './protocol.ts';

const [folder, lifetimeMs] = process.argv.slice(2);
if (!folder || !process.send) throw new Error('The sandbox helper is started by Beavers, not by hand.');

const layout = layoutOf(folder);
const claimed = claimFolder(folder);
rememberLookups();
// Loading takes a while, so it starts before the plan arrives.
const system = process.platform === 'linux' ? import('./linux.ts') : import('./macos.ts');
let confined: Promise<Confinement> | undefined;
let sandbox: OpenSandbox | undefined;
let ending = false;

const tell = (reply: Reply) => process.connected && process.send?.(reply);

async function open(plan: Plan) {
  const hasSources = Boolean(plan.registries.sources?.length);
  const [{ confine }, gateways] = await Promise.all([
    system,
    hasSources ? import('./gateway/index.ts') : undefined,
    claimed,
  ]);
  if (ending) throw new Error('The sandbox is dead.');
  for (const [name, program] of Object.entries(plan.view.programs)) symlinkSync(program, join(layout.bin, name));
  const gateway = gateways?.openGateway(plan, layout);
  confined = confine(plan, layout, gateway, (causeOfDeath) => {
    if (causeOfDeath) tell({ causeOfDeath });
    void end();
  });
  const confinement = await confined;
  sandbox = openSandbox(plan, layout, confinement, gateway?.news);
  return { warm: confinement.warm };
}

async function answer({ id, name, args }: Call): Promise<Reply> {
  try {
    const action = name === 'open' ? open : sandbox?.[name];
    if (!action) throw new Error('The sandbox is not open.');
    return { id, output: await Reflect.apply(action, undefined, args) };
  } catch (error) {
    return { id, error: error instanceof Error ? error.message : String(error) };
  }
}

async function end(): Promise<void> {
  if (ending) return;
  ending = true;
  try {
    // First, so that Beavers never takes a command that is killed below for one that finished.
    if (process.connected) process.disconnect?.();
    await Promise.allSettled([claimed, sandbox && confined?.then((confinement) => confinement.close())]);
    await removeFolder(layout.folder);
  } finally {
    process.kill(-process.pid, 'SIGKILL');
  }
}

// Their failures are reported by `open`.
void Promise.allSettled([claimed, system]);
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP', 'uncaughtException']) process.on(event, end);
startTimer(end, Number(lifetimeMs));
process.on('message', async (call: Call) => tell(await answer(call)));
if (!process.connected) void end();

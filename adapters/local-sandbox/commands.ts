import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import type { CommandOptions, CommandResult } from '../../ports/sandbox.ts';
import { OutputTail } from '../sandboxing/output-tail.ts';
import { inWorkspace } from '../sandboxing/paths.ts';
import { startTimer } from '../sandboxing/timer.ts';
import type { Confinement } from './confinement.ts';
import { INSIDE, type Layout } from './folders.ts';
import { killGroup } from './process-group.ts';

const LAST_OUTPUT_MS = 2000;

const PREPARE_DESCRIPTORS = [
  // Whatever started Beavers may have left files open, and Node passes those on.
  'cd /dev/fd && for fd in *; do ((fd < 3)) || eval "exec $fd>&-"; done && cd / || exit',
  // Node's pipes are sockets, which `> /dev/stderr` cannot open. `cat` puts a real pipe in front.
  'exec > >(exec cat) 2>&1',
];

/** Runs a sandbox's commands, and ends them. */
export class Commands {
  readonly #layout: Layout;
  readonly #confinement: Confinement;
  readonly #running = new Set<{ kill(): void; ended: Promise<number> }>();
  #count = 0;
  #stopped = false;

  constructor(layout: Layout, confinement: Confinement) {
    this.#layout = layout;
    this.#confinement = confinement;
  }

  async run(command: string, { cwd, timeoutMs, keepBytes }: CommandOptions): Promise<CommandResult> {
    if (command.includes('\0')) throw new Error('A command cannot hold a NUL character.');
    const id = String(++this.#count);
    // In a file, a command has no length limit and passes through no quoting.
    const script = join(this.#layout.commands, id);
    const wrapped = await this.#confinement.wrap(
      id,
      script,
      inWorkspace(INSIDE?.workspace ?? this.#layout.workspace, cwd),
    );
    if (this.#stopped) throw new Error('The sandbox is dead.');
    writeFileSync(script, command);

    const tail = new OutputTail(keepBytes);
    const child = spawnOuterShell(wrapped);
    child.stdout.on('data', (chunk: Buffer) => tail.add(chunk));
    const running = {
      ended: exitCodeOf(child),
      kill() {
        // Bubblewrap killed in its first moments may leave a child, which then finds nothing to run.
        rmSync(script, { force: true });
        child.kill('SIGKILL');
      },
    };
    let timedOut = false;
    const timer = startTimer(() => {
      timedOut = child.exitCode === null;
      running.kill();
    }, timeoutMs);
    this.#running.add(running);
    try {
      const exitCode = await running.ended;
      const blockedHosts = this.#confinement.blockedHosts(id);
      const blocked = blockedHosts.join(', ');
      if (blocked) {
        tail.addLine(`[sandbox] Blocked ${blocked}. To allow a host, add it to [sandbox] hosts in beavers.toml.`);
      }
      return { exitCode, timedOut, blockedHosts, ...tail.read() };
    } finally {
      clearTimeout(timer);
      this.#running.delete(running);
      rmSync(script, { force: true });
    }
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const running of this.#running) running.kill();
    await Promise.allSettled([...this.#running].map((running) => running.ended));
  }
}

/** This shell runs on the host, so it gets no start-up file, no input and none of the sandbox's variables. */
function spawnOuterShell(wrapped: string) {
  return spawn('/bin/bash', ['--noprofile', '--norc', '-c', [...PREPARE_DESCRIPTORS, wrapped].join('\n')], {
    cwd: '/',
    detached: true,
    env: { PATH: '/usr/bin:/bin' },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
}

/** On Linux the whole tree dies with the child, which closes the output. On macOS the group has to be killed. */
async function exitCodeOf(child: ChildProcess): Promise<number> {
  let stragglers: NodeJS.Timeout | undefined;
  child.once('exit', () => {
    stragglers = setTimeout(() => child.stdout?.destroy(), LAST_OUTPUT_MS);
  });
  await once(child, 'close');
  clearTimeout(stragglers);
  killGroup(child);
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { LAST_OUTPUT_MS } from './confinement.ts';
import type { Layout } from './folders.ts';
import { explainFailure } from './requirements.ts';
import { CLOSE_INHERITED_FILES, HOST_SHELL } from './shell.ts';

export type Holder = Awaited<ReturnType<typeof startHolder>>;

export interface HeldJob {
  /** In the holder's process namespace, once it has started. */
  pid?: number;
  ended: Promise<number>;
  kill(): void;
}

const CAP_SYS_ADMIN = 21n;

/** Bubblewrap's own `--proc` masks parts of it, and then no command could mount one. */
const MOUNT_PROC = "mount -n -t proc proc /proc || { echo 'Cannot mount proc' >&2; exit 1; }";

/** Runs each job that it is sent, with a FIFO for its output. Without `set -m`, jobs would ignore SIGINT. */
const JOB_LOOP = `
set -m
exec 2>/dev/null
echo ready
while read -r verb word; do
  if [ "$verb" = kill ]; then kill -KILL "$word"; continue; fi
  {
    mkfifo "run/$word.out" && echo "piped $word" &&
      (exec 3>"run/$word.out"; echo "started $word $BASHPID"; exec >&3 2>&3 3>&-; . "run/$word")
    echo "ended $word $?"
  } </dev/null &
done`;

/**
 * The holder is a shell that owns what a sandbox's commands share: a network, mounts and a tree of processes. It sees
 * the host's files and has every capability over its namespaces, so it runs only our own text, in the sandbox's folder.
 * Commands are confined further below it. It ends when its input does, and the kernel then ends all that it started.
 */
export async function startHolder(bwrap: string, layout: Layout, setUp: string[], onExit: () => void) {
  const args = [
    ...(mayMount() ? [] : ['--unshare-user', '--uid', '0', '--gid', '0']),
    ...['--unshare-net', '--unshare-ipc', '--unshare-pid', '--as-pid-1', '--new-session', '--die-with-parent'],
    ...['--cap-add', 'ALL', '--dev-bind', '/', '/', '--chdir', layout.folder],
    ...['--info-fd', '3', HOST_SHELL.program, ...HOST_SHELL.flags],
    [CLOSE_INHERITED_FILES, MOUNT_PROC, ...setUp, JOB_LOOP].join('\n'),
  ];
  const child = spawn(bwrap, args, { cwd: '/', env: HOST_SHELL.env, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  const [complaints, info] = [text(child.stderr), text(child.stdio[3] as Readable)];
  const exited = once(child, 'exit');
  child.stdin.on('error', () => {});
  const lines = createInterface({ input: child.stdout });
  if (!(await Promise.race([once(lines, 'line'), exited.then(() => false)]))) {
    throw new Error(explainFailure(await complaints));
  }
  void exited.then(onExit);

  const listeners = new Map<string, (event: string, value: number) => void>();
  lines.on('line', (line) => {
    const [event = '', id = '', value] = line.split(' ');
    listeners.get(id)?.(event, Number(value));
  });
  const kill = (pid: number) => void child.stdin.write(`kill ${pid}\n`);
  const root = `/proc/${(JSON.parse(await info) as { 'child-pid': number })['child-pid']}/root`;
  let count = 0;

  function start(script: string, onOutput: (chunk: Buffer) => void): HeldJob {
    const id = String(++count);
    const file = join(layout.runtime, id);
    const exit = Promise.withResolvers<number>();
    let output: Socket | undefined;
    let doomed = false;
    const job: HeldJob = {
      ended: exit.promise.then(async (exitCode) => {
        listeners.delete(id);
        job.pid = undefined;
        const stragglers = setTimeout(() => output?.destroy(), LAST_OUTPUT_MS);
        if (output && !output.closed) await once(output, 'close');
        clearTimeout(stragglers);
        for (const path of [file, `${file}.out`]) rmSync(path, { force: true });
        return exitCode;
      }),
      kill() {
        doomed = true;
        if (job.pid) kill(job.pid);
      },
    };
    writeFileSync(file, script);
    listeners.set(id, (event, value) => {
      if (event === 'piped') {
        const fd = openSync(`${file}.out`, constants.O_RDONLY | constants.O_NONBLOCK);
        output = new Socket({ fd, writable: false }).on('data', onOutput);
      } else if (event === 'started') {
        job.pid = value;
        if (doomed) kill(value);
      } else exit.resolve(value);
    });
    child.stdin.write(`start ${id}\n`);
    return job;
  }

  return {
    start,
    kill,
    /** Where the helper finds a path with the holder's mounts. */
    reach: (path: string) => root + path,
    async run(script: string) {
      let output = '';
      const exitCode = await start(script, (chunk) => {
        output = (output + chunk).slice(-2000);
      }).ended;
      return { ok: exitCode === 0, output: output.trim() };
    },
    async close() {
      child.stdin.end();
      await exited;
    },
  };
}

/** Real root needs no user namespace here, and without one overlayfs can do more. */
export function mayMount(): boolean {
  const capabilities = /^CapEff:\s*(\w+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  return process.getuid?.() === 0 && ((BigInt(`0x${capabilities}`) >> CAP_SYS_ADMIN) & 1n) === 1n;
}

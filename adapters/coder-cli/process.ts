import { spawn } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { OutputTail } from '../sandboxing/output-tail.ts';
import { messageOf, quote } from './explain.ts';
import { readLines } from './lines.ts';

const GRACE_SECONDS = 5;
const STDERR_BYTES = 300;
const NETWORK_VARIABLES = /^(https?_proxy|all_proxy|ssl_cert_(file|dir)|node_extra_ca_certs)$/i;

/**
 * Becomes the CLI, beside a watcher that kills the whole process group: at once on a line from descriptor 3, and after
 * the grace when it closes, as it does however Beavers dies.
 */
const WATCHED = '(read -r _ <&3 || command -p sleep "$0"; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-';

export function layoutOf(folder: string) {
  return { home: join(folder, 'home'), work: join(folder, 'work'), tmp: join(folder, 'tmp') };
}

const pidFile = (folder: string) => join(folder, 'pid');

/** Of Beavers' own variables, a CLI gets only the way to the network. Its PATH holds no program. */
export function environmentOf(folder: string): NodeJS.ProcessEnv {
  const { home, work, tmp } = layoutOf(folder);
  const network = Object.entries(process.env).filter(([name]) => NETWORK_VARIABLES.test(name));
  const direct = [process.env.no_proxy || process.env.NO_PROXY, '127.0.0.1'].filter(Boolean).join(',');
  const proxies = { ...Object.fromEntries(network), NO_PROXY: direct, no_proxy: direct };
  return { ...proxies, HOME: home, TMPDIR: tmp, PATH: work, NO_COLOR: '1' };
}

interface ProcessRequest {
  title: string;
  program: string;
  args: string[];
  folder: string;
  env: NodeJS.ProcessEnv;
  /** Gives it a few seconds to become idle, and then to exit by itself when its input closes. */
  graceful?: { onLog(line: string): void; idle(): Promise<void> };
  onMessage(message: unknown): void;
  /** Also called for an exit that was asked for. */
  onFailure(problem: string): void;
}

/** Starts a CLI that reads and writes a JSON message per line. */
export function startProcess({ title, program, args, folder, env, graceful, onMessage, onFailure }: ProcessRequest) {
  const grace = graceful ? GRACE_SECONDS : 0;
  const child = spawn('/bin/sh', ['-c', WATCHED, String(grace), program, ...args], {
    cwd: layoutOf(folder).work,
    env: { ...environmentOf(folder), ...env },
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    detached: true,
  });
  const watcher = child.stdio[3] as Writable;
  const kill = () => watcher.write('\n');
  const stderr = new OutputTail(STDERR_BYTES);
  const closed = Promise.withResolvers<void>();

  // A write fails only when the process has gone, and that is reported below.
  for (const stream of [child.stdin, watcher]) stream.on('error', () => {});
  child.stderr.on('data', (chunk) => stderr.add(chunk));
  if (graceful) createInterface({ input: child.stderr }).on('line', graceful.onLog);
  child.on('error', (error) => onFailure(`${title} could not be started: ${error.message}. Try again.`));
  child.on('exit', kill);
  child.on('close', (code, signal) => {
    const ending = signal ?? `exit code ${code}`;
    onFailure(`${title} ended early (${ending}): ${quote(stderr.read().output)}. Try again, or choose another coder.`);
    closed.resolve();
  });
  readLines(child.stdout, (line) => line.startsWith('{') && onMessage(JSON.parse(line))).catch((error) =>
    onFailure(`${title}'s output could not be read: ${quote(messageOf(error))}. Try again, or choose another coder.`),
  );
  if (child.pid) writeFileSync(pidFile(folder), String(child.pid));

  return {
    send: (message: object) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    async close(): Promise<void> {
      void graceful?.idle().then(() => child.stdin.end());
      const timer = setTimeout(kill, grace * 1000);
      await closed.promise;
      clearTimeout(timer);
    },
  };
}

/** A CLI that outlived Beavers may still be writing. Past its grace, the id can only be some other process's. */
export async function untilExited(folder: string): Promise<void> {
  const giveUp = performance.now() + (GRACE_SECONDS + 1) * 1000;
  while (isRunning(folder) && performance.now() < giveUp) await sleep(20);
}

function isRunning(folder: string): boolean {
  try {
    const pid = Number(readFileSync(pidFile(folder), 'utf8'));
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

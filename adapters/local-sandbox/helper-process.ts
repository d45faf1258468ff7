import { fork } from 'node:child_process';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withoutCredentials } from '../sandboxing/addresses.ts';
import { layoutOf, removeFolder } from './folders.ts';
import { killGroup } from './process-group.ts';
import type { Calls, Reply } from './protocol.ts';

type Output<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;

const HELPER_FILE = new URL(`sandbox-helper${extname(import.meta.url)}`, import.meta.url);
const CLEAN_EXIT_MS = 10_000;

/** Starts the process that owns one sandbox. It keeps the time limit, and cleans up, even if Beavers hangs or dies. */
export function forkHelper(folder: string, lifetimeMs: number) {
  // Detached, so that a signal to Beavers' process group leaves the helper alive to clean up.
  const child = fork(fileURLToPath(HELPER_FILE), [folder, String(lifetimeMs)], {
    cwd: '/',
    detached: true,
    env: helperEnvironment(folder),
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const waiting = new Map<number, PromiseWithResolvers<unknown>>();
  const deadline = Date.now() + lifetimeMs;
  let lastId = 0;
  let death: string | undefined;

  function noteDeath(cause = Date.now() >= deadline ? 'its lifetime ran out' : 'its helper process stopped') {
    death ??= `The sandbox is dead: ${cause}.`;
    for (const call of waiting.values()) call.reject(new Error(death));
    waiting.clear();
  }

  const exited = new Promise<void>((resolve) => {
    child.once('exit', () => resolve());
    child.on('error', (error) => {
      noteDeath(`its helper process failed (${error.message})`);
      if (!child.pid) resolve();
    });
  });
  // A helper that was killed outright leaves its folder.
  const gone = exited.then(() => {
    noteDeath();
    killGroup(child);
    return removeFolder(folder).catch(() => {});
  });

  child.on('disconnect', () => noteDeath());
  child.on('message', (reply: Reply) => {
    if ('causeOfDeath' in reply) return noteDeath(reply.causeOfDeath);
    const call = waiting.get(reply.id);
    waiting.delete(reply.id);
    if ('error' in reply) call?.reject(new Error(reply.error));
    else call?.resolve(reply.output);
  });

  return {
    async call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): Promise<Output<Name>> {
      if (death) throw new Error(death);
      const call = Promise.withResolvers<unknown>();
      waiting.set(++lastId, call);
      child.send({ id: lastId, name, args }, (error) => error && noteDeath());
      return (await call.promise) as Output<Name>;
    },
    async end() {
      noteDeath('it was killed');
      if (child.connected) child.disconnect();
      const force = setTimeout(() => child.kill('SIGKILL'), CLEAN_EXIT_MS);
      await gone;
      clearTimeout(force);
    },
  };
}

function helperEnvironment(folder: string): NodeJS.ProcessEnv {
  const { runtime, home, tmp } = layoutOf(folder);
  const host = (name: string) => process.env[name] || process.env[name.toLowerCase()];
  return {
    PATH: '/usr/bin:/bin',
    HOME: runtime,
    TMPDIR: runtime,
    // On macOS, sandbox-runtime hands these two on to commands. Java takes its home from the user database, not from HOME.
    CLAUDE_CODE_TMPDIR: tmp,
    JAVA_TOOL_OPTIONS: `-Duser.home=${home}`,
    // The helper reaches registries the way the host does.
    HTTP_PROXY: withoutCredentials(host('HTTP_PROXY')),
    HTTPS_PROXY: withoutCredentials(host('HTTPS_PROXY')),
    NO_PROXY: host('NO_PROXY'),
    NODE_USE_ENV_PROXY: '1',
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS ?? process.env.SSL_CERT_FILE,
  };
}

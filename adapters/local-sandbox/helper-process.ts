import { fork } from 'node:child_process';
import { dirname, extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { withoutCredentials } from '../sandboxing/addresses.ts';
import { layoutOf, removeFolder } from './folders.ts';
import { killGroup } from './process-group.ts';
import type { Calls, Reply } from './protocol.ts';
import type { Programs } from './requirements.ts';

const HELPER_FILE = new URL(`helper${extname(import.meta.url)}`, import.meta.url);
const CLEAN_EXIT_MS = 10_000;

/** Starts the process that owns one sandbox. sandbox-runtime keeps one policy per process, so they cannot share. */
export function forkHelper(folder: string, lifetimeMs: number, programs: Programs) {
  // Detached, so that a signal to Beavers' process group leaves the helper alive to clean up.
  const child = fork(fileURLToPath(HELPER_FILE), [folder, String(lifetimeMs)], {
    cwd: '/',
    detached: true,
    env: helperEnvironment(folder, programs),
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

  function assertAlive() {
    if (death) throw new Error(death);
  }

  const exited = new Promise<void>((resolve) => {
    child.once('exit', () => resolve());
    child.on('error', (error) => {
      noteDeath(`its helper process failed (${error.message})`);
      if (!child.pid) resolve();
    });
  });
  // A helper that was killed outright leaves its proxy bridge and its folder.
  const gone = exited.then(() => {
    noteDeath();
    killGroup(child);
    return removeFolder(folder).catch(() => {});
  });

  child.on('disconnect', () => noteDeath());
  child.on('message', (reply: Reply) => {
    const call = waiting.get(reply.id);
    waiting.delete(reply.id);
    if ('error' in reply) call?.reject(new Error(reply.error));
    else call?.resolve(reply.output);
  });

  return {
    assertAlive,
    async call<Name extends keyof Calls>(name: Name, input: Calls[Name]['input']) {
      assertAlive();
      const call = Promise.withResolvers<unknown>();
      waiting.set(++lastId, call);
      child.send({ id: lastId, name, input }, (error) => error && noteDeath());
      return (await call.promise) as Calls[Name]['output'];
    },
    async end() {
      noteDeath('it was killed');
      if (child.connected) child.disconnect();
      const force = setTimeout(() => child.kill('SIGKILL'), CLEAN_EXIT_MS);
      await gone;
      clearTimeout(force);
      // A fill that outlasted the sandbox may have made the folder again.
      await removeFolder(folder);
    },
  };
}

function helperEnvironment(folder: string, programs: Programs): NodeJS.ProcessEnv {
  const { runtime, home, tmp } = layoutOf(folder);
  const host = (name: string) => process.env[name] || process.env[name.toLowerCase()];
  return {
    PATH: [...Object.values(programs).map((path) => dirname(path)), '/usr/bin', '/bin'].join(':'),
    HOME: runtime,
    TMPDIR: runtime,
    // sandbox-runtime hands these two on to commands. Java takes its home from the user database, not from HOME.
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

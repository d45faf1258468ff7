import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import pRetry from 'p-retry';
import { INSIDE, type Layout } from './folders.ts';
import { networkPolicy, PRIVATE_RANGES } from './network.ts';
import type { Plan } from './protocol.ts';
import { explainFailure } from './requirements.ts';

export interface Confinement {
  /** Shell text that replaces the shell running it with the sandboxed script. */
  wrap(id: string, script: string, cwd: string): Promise<string>;
  blockedHosts(id: string): string[];
}

const MAX_FILE_KIB = 4 * 1024 * 1024;
const MAX_BLOCKED_HOSTS_NAMED = 5;
const LINUX_PROXY_PORT = 3128;

/**
 * sandbox-runtime has no setting for these. The first closes the host's shared memory and message queues. With the
 * second, every process ends with the command, even where bubblewrap was killed before it could arrange that.
 */
const EXTRA_BWRAP_FLAGS = '--unshare-ipc --as-pid-1';

const onLinux = process.platform === 'linux';
const literal = (path: string) => ({ path, literal: true as const });
const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** Puts this process's one sandbox-runtime in charge of a sandbox. */
export async function confine(plan: Plan, layout: Layout, env: Record<string, string>): Promise<Confinement> {
  const network = networkPolicy(plan, (address) => {
    config.network.allowedDomains.push(address);
    SandboxManager.updateConfig(config);
  });
  const config = runtimeConfig(plan, layout, network);
  // It gives socat only 600 ms to start, which a busy machine can miss.
  await pRetry(() => SandboxManager.initialize(config, network.allows), {
    minTimeout: 0,
    retries: 3,
    shouldRetry: ({ error }) => error.message.includes('bridge'),
  }).catch((error: Error) => {
    throw new Error(explainFailure(error.message));
  });
  const proxySocket = SandboxManager.getLinuxHttpSocketPath();
  if (proxySocket) config.filesystem.allowRead?.push(literal(proxySocket));
  SandboxManager.updateConfig(config);

  const prelude = [
    'umask 022',
    `ulimit -c 0 -f ${MAX_FILE_KIB} 2>/dev/null`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${quote(value)}`),
    ...network.loopback.flatMap(({ host, port }) =>
      plan.programs.socat && port ? relayToHost(plan.programs.socat, host, port) : [],
    ),
  ];
  return {
    async wrap(id, script, cwd) {
      const steps = [...prelude, `cd ${quote(cwd)} && exec /bin/bash ${quote(script)}`];
      // The shell around the brackets stays as process 1. It would print them whole if the script were killed.
      const inner = `exec 2>/dev/null; (exec 2>&1\n${steps.join('\n')})`;
      const wrapped = await SandboxManager.wrapWithSandbox(inner, '/bin/bash', undefined, undefined, {
        commandId: id,
      });
      const binds = `--bind ${layout.workspace} ${INSIDE?.workspace} --bind ${layout.home} ${INSIDE?.home}`;
      return onLinux
        ? `set -- ${wrapped.replace(' --dev /dev ', ` ${binds} --dev /dev `)}\nexec "$1" ${EXTRA_BWRAP_FLAGS} "\${@:2}"`
        : `exec ${wrapped}`;
    },
    blockedHosts(id) {
      const violations = SandboxManager.getSandboxViolationStore().getViolationsForCommand(id);
      const hosts = violations.flatMap(({ line }) => /^deny network-outbound (\S{1,260}) /.exec(line)?.[1] ?? []);
      return [...new Set(hosts)].slice(0, MAX_BLOCKED_HOSTS_NAMED);
    },
  };
}

function runtimeConfig(
  { view, programs }: Plan,
  layout: Layout,
  { wildcards, loopback }: ReturnType<typeof networkPolicy>,
): SandboxRuntimeConfig {
  const writable = [layout.workspace, layout.home, layout.tmp];
  // Patterns, because as plain paths these links would open the whole folders that they point to.
  const macRootLinks = onLinux ? [] : ['/[e]tc', '/[t]mp', '/[v]ar'];
  return {
    bwrapPath: programs.bwrap,
    socatPath: programs.socat,
    allowPty: true,
    filesystem: {
      denyRead: ['/', '/sys', ...view.hidden].map(literal),
      allowRead: [...[...view.readable, ...writable, layout.bin, layout.commands].map(literal), ...macRootLinks],
      allowWrite: writable.map(literal),
      denyWrite: onLinux ? [] : ['/tmp/claude'],
    },
    // sandbox-runtime shares this host folder with every sandbox, and only a credential rule overrides that.
    credentials: { files: [{ path: '/tmp/claude', mode: 'deny' }] },
    network: {
      allowedDomains: wildcards,
      deniedDomains: [],
      deniedResolvedAddresses: PRIVATE_RANGES,
      ...(onLinux
        ? // The host's sockets are out of sight anyway, behind the mount and network namespaces.
          { allowAllUnixSockets: true }
        : {
            allowUnixSockets: writable,
            // macOS has one loopback for all, and listening opens every port of the host's. So it must be asked for.
            allowLocalBinding: loopback.some(({ port }) => !port),
            allowLocalPorts: loopback.flatMap(({ port }) => port ?? []),
          }),
    },
  };
}

/** Clients skip the proxy for loopback, so an allowed port of the host's is offered on the sandbox's own. */
function relayToHost(socat: string, host: string, port: number): string[] {
  const proxy = `proxyport=${LINUX_PROXY_PORT},proxyauth=srt:${SandboxManager.getProxyAuthToken()}`;
  const listening = `:${port.toString(16).padStart(4, '0')} 00000000:0000 0A`;
  return [
    `${quote(socat)} TCP4-LISTEN:${port},bind=127.0.0.1,fork PROXY:localhost:${host}:${port},${proxy} &>/dev/null &`,
    `while kill -0 $! 2>/dev/null && ! grep -qi '${listening}' /proc/net/tcp; do :; done`,
  ];
}

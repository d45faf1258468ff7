import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { constants } from 'node:os';
import { join } from 'node:path';
import { SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import { type Confinement, LAST_OUTPUT_MS, MAX_BLOCKED_HOSTS_NAMED } from './confinement.ts';
import type { Layout } from './folders.ts';
import { commandVariables, furnishHome, LOOPBACK } from './furnish.ts';
import type { Gateway } from './gateway/index.ts';
import { networkPolicy, PRIVATE_RANGES } from './network.ts';
import { killGroup } from './process-group.ts';
import type { Plan } from './protocol.ts';
import { explainFailure } from './requirements.ts';
import { CLOSE_INHERITED_FILES, HOST_SHELL, runScript } from './shell.ts';

/** Node's pipes are sockets, which `> /dev/stderr` cannot open. `cat` puts a real pipe in front. */
const PIPE_OUTPUT = 'exec > >(exec cat) 2>&1';

const literal = (path: string) => ({ path, literal: true as const });

/** Puts this process's one sandbox-runtime in charge. macOS cannot show a folder at another path, so it has no images. */
export async function confine(plan: Plan, layout: Layout, gateway: Gateway | undefined): Promise<Confinement> {
  // sandbox-runtime forbids edits to git settings below its working folder.
  process.chdir(layout.runtime);
  const network = networkPolicy(plan, (address) => {
    config.network.allowedDomains.push(address);
    SandboxManager.updateConfig(config);
  });
  const config = runtimeConfig(plan, layout, network);
  if (gateway) config.network.mitmProxy = await offer(gateway, layout);
  await SandboxManager.initialize(config, network.allows).catch((error: Error) => {
    throw new Error(explainFailure(error.message));
  });
  furnishHome(layout.home, plan.registries, layout.home);
  const env = { ...commandVariables(plan, layout), ...gateway?.trustVariables(layout.commands), LANG: 'en_US.UTF-8' };
  const groups = new Set<ChildProcess>();

  return {
    warm: false,
    workspace: layout.workspace,
    files: layout.files,
    async launch({ id, cwd, onOutput }) {
      const inner = runScript(join(layout.commands, id), cwd, env);
      const wrapped = await SandboxManager.wrapWithSandbox(inner, '/bin/bash', undefined, undefined, { commandId: id });
      const script = [CLOSE_INHERITED_FILES, PIPE_OUTPUT, `exec ${wrapped}`].join('\n');
      const child = spawn(HOST_SHELL.program, [...HOST_SHELL.flags, script], {
        cwd: '/',
        detached: true,
        env: HOST_SHELL.env,
        stdio: ['ignore', onOutput ? 'pipe' : 'ignore', 'ignore'],
      });
      if (onOutput) child.stdout?.on('data', onOutput);
      groups.add(child);
      return {
        kill: () => killGroup(child),
        ended: exitCodeOf(child).then((exitCode) => {
          if (onOutput && groups.delete(child)) killGroup(child);
          return { exitCode, blockedHosts: blockedHosts(id), passedLimits: [] };
        }),
      };
    },
    async keepAs() {},
    async close() {
      for (const child of groups) killGroup(child);
    },
  };
}

async function offer({ server, hosts }: Gateway, { runtime }: Layout) {
  const loopback = hosts.find((host) => LOOPBACK.split(',').includes(host));
  if (loopback) {
    throw new Error(
      `On macOS, commands reach ${loopback} without the proxy that adds a token. ` +
        'Give the registry another name in /etc/hosts, and use that under [[registries]] in beavers.toml.',
    );
  }
  const socketPath = join(runtime, 'gateway.sock');
  await once(server.listen(socketPath), 'listening');
  return { socketPath, domains: hosts };
}

async function exitCodeOf(child: ChildProcess): Promise<number> {
  let stragglers: NodeJS.Timeout | undefined;
  child.once('exit', () => {
    stragglers = setTimeout(() => child.stdout?.destroy(), LAST_OUTPUT_MS);
  });
  await once(child, 'close');
  clearTimeout(stragglers);
  return child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'];
}

function blockedHosts(id: string): string[] {
  const violations = SandboxManager.getSandboxViolationStore().getViolationsForCommand(id);
  const hosts = violations.flatMap(({ line }) => /^deny network-outbound (\S{1,260}) /.exec(line)?.[1] ?? []);
  return [...new Set(hosts)].slice(0, MAX_BLOCKED_HOSTS_NAMED);
}

function runtimeConfig(
  { view }: Plan,
  layout: Layout,
  { wildcards, loopback }: ReturnType<typeof networkPolicy>,
): SandboxRuntimeConfig {
  const writable = [layout.workspace, layout.home, layout.tmp];
  // Patterns, because as plain paths these links would open the whole folders that they point to.
  const rootLinks = ['/[e]tc', '/[t]mp', '/[v]ar'];
  return {
    allowPty: true,
    filesystem: {
      denyRead: ['/', ...view.hidden].map(literal),
      allowRead: [...[...view.readable, ...writable, layout.bin, layout.commands].map(literal), ...rootLinks],
      allowWrite: writable.map(literal),
      denyWrite: ['/tmp/claude'],
    },
    // sandbox-runtime shares this host folder with every sandbox, and only a credential rule overrides that.
    credentials: { files: [{ path: '/tmp/claude', mode: 'deny' }] },
    network: {
      allowedDomains: wildcards,
      deniedDomains: [],
      deniedResolvedAddresses: PRIVATE_RANGES,
      allowUnixSockets: writable,
      // macOS has one loopback for all, and listening opens every port of the host's. So it must be asked for.
      allowLocalBinding: loopback.some(({ port }) => !port),
      allowLocalPorts: loopback.flatMap(({ port }) => port ?? []),
    },
  };
}

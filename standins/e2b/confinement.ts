import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, extname, join } from 'node:path';
import type { DaemonSettings } from './envd/main.ts';

export interface Template {
  /** Programs of this machine's /usr/bin that do not work in the template. */
  without?: string[];
}

type Mount = [option: string, source: string, target: string];

const HOME = '/home/user';
const TOOLS = '/opt/template';
const GATEWAY_ADDRESS = '127.0.0.80';
const NOBODY = '65534';
const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc/alternatives', '/etc/ld.so.cache'];
const VARIABLES = { HOME, USER: 'user', LOGNAME: 'user', PATH: `${TOOLS}/bin:/usr/local/bin:/usr/bin:/bin` };

/** With terminals, bubblewrap moves on to a second user namespace, which may not listen on port 80. */
const PLAIN_DEVICES = [
  ['null', 'zero', 'random', 'urandom'].flatMap((name) => ['--dev-bind', `/dev/${name}`, `/dev/${name}`]),
  ['stdin', 'stdout', 'stderr'].flatMap((name, fd) => ['--symlink', `/proc/self/fd/${fd}`, `/dev/${name}`]),
  ['--symlink', '/proc/self/fd', '/dev/fd', '--tmpfs', '/dev/shm'],
].flat();

/** The names of the two sockets in a machine's `run` folder. */
export const SOCKETS = { daemon: 'envd.sock', firewall: 'firewall.sock' };

/**
 * Fills `folder` with what a machine needs, and returns the arguments of the bubblewrap that is that machine. Its disk
 * is bubblewrap's own root, a file system in memory: that has its own count of used space, and goes when it does.
 */
export function prepareMachine(folder: string, { without = [] }: Template, siteNames: string[]): string[] {
  const npm = findNpm();
  const own: Mount[] = [
    ['--bind', makeFolder(join(folder, 'run'), 0o777), '/run'],
    ['--ro-bind', writeFolder(join(folder, 'envd'), daemonFiles()), `${TOOLS}/envd`],
    ['--ro-bind', process.execPath, `${TOOLS}/bin/node`],
    ...(npm ? [['--ro-bind', npm, `${TOOLS}/npm`] satisfies Mount] : []),
  ];
  const settings = settingsFiles(siteNames);
  writeFolder(join(folder, 'etc'), settings);
  for (const name of Object.keys(settings)) own.push(['--ro-bind', join(folder, 'etc', name), `/etc/${name}`]);

  const daemon: DaemonSettings = {
    socket: `/run/${SOCKETS.daemon}`,
    gateway: siteNames.length > 0 ? { address: GATEWAY_ADDRESS, socket: `/run/${SOCKETS.firewall}` } : undefined,
  };
  const machine = (mounts: Mount[]) =>
    [
      ['--unshare-all', '--die-with-parent', '--new-session', '--as-pid-1', '--uid', '1000', '--gid', '1000'],
      daemon.gateway ? ['--cap-add', 'CAP_NET_BIND_SERVICE', ...PLAIN_DEVICES] : ['--dev', '/dev'],
      SYSTEM.flatMap((path) => ['--ro-bind-try', path, path]),
      mounts.flat(),
      without.flatMap(disable),
      ['npm', 'npx'].flatMap((name) => ['--symlink', `../npm/bin/${name}-cli.js`, `${TOOLS}/bin/${name}`]),
      ['--proc', '/proc', '--dir', '/tmp', '--dir', HOME, '--chdir', HOME, '--hostname', 'e2b', '--clearenv'],
      Object.entries(VARIABLES).flatMap((variable) => ['--setenv', ...variable]),
      // The shell stays as the first process, to collect orphans.
      ['/bin/sh', '-c', 'node "$@"; exit', 'init', `${TOOLS}/envd/main${extname(import.meta.filename)}`],
      JSON.stringify(daemon),
    ].flat();
  return process.getuid?.() === 0 ? asNobody(own, machine) : machine(own);
}

/** Root stays root to the kernel under any name, so it first puts the mounts within reach of nobody, and becomes that. */
function asNobody(mounts: Mount[], machine: (mounts: Mount[]) => string[]): string[] {
  return [
    ['--die-with-parent', '--dev-bind', '/', '/', '--tmpfs', '/tmp', '--chdir', '/'],
    mounts.flatMap(([option, source], index) => [option, source, `/tmp/${index}`]),
    ['setpriv', '--reuid', NOBODY, '--regid', NOBODY, '--clear-groups', 'bwrap'],
    machine(mounts.map(([option, , target], index) => [option, `/tmp/${index}`, target])),
  ].flat();
}

function disable(program: string): string[] {
  const paths = ['/usr/local/bin', '/usr/bin', '/bin'].map((folder) => join(folder, program));
  return paths.filter(existsSync).flatMap((path) => ['--ro-bind', '/dev/null', path]);
}

function findNpm(): string | undefined {
  const programs = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'npm'));
  const script = programs
    .filter(existsSync)
    .map((program) => realpathSync(program))
    .find((path) => path.endsWith('/bin/npm-cli.js'));
  return script && dirname(dirname(script));
}

function daemonFiles(): Record<string, string> {
  const folder = join(import.meta.dirname, 'envd');
  const sources = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
  return { ...Object.fromEntries(sources), 'package.json': '{"type":"module"}' };
}

function settingsFiles(siteNames: string[]): Record<string, string> {
  return {
    passwd: `root:x:0:0::/root:/bin/bash\nuser:x:1000:1000::${HOME}:/bin/bash\n`,
    group: 'root:x:0:\nuser:x:1000:\n',
    hosts: ['127.0.0.1 localhost e2b\n', ...siteNames.map((name) => `${GATEWAY_ADDRESS} ${name}\n`)].join(''),
  };
}

/** The modes are set afterwards, so that they hold under any umask. */
function makeFolder(folder: string, mode: number): string {
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, mode);
  return folder;
}

function writeFolder(folder: string, files: Record<string, string>): string {
  makeFolder(folder, 0o755);
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder, name), text);
    chmodSync(join(folder, name), 0o644);
  }
  return folder;
}

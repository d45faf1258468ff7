import { existsSync, readFileSync } from 'node:fs';
import { which } from '../sandboxing/host-programs.ts';
import { realPath } from '../sandboxing/paths.ts';

/** What the sandbox needs on Linux. It is empty on macOS. */
export type Programs = Partial<Record<keyof typeof PACKAGES, string>>;

const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat' };

const INSTALL_COMMANDS = {
  'apt-get': 'apt-get install',
  dnf: 'dnf install',
  pacman: 'pacman -S',
  zypper: 'zypper install',
  apk: 'apk add',
};

const CONTAINER_FIX =
  'In a container, start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined ' +
  '--security-opt systempaths=unconfined` (Podman: `--security-opt unmask=ALL`).';

export function requirePrograms(): Programs {
  if (process.platform === 'darwin') return {};
  if (process.platform !== 'linux') {
    throw new Error(
      `The sandbox cannot start: it needs Linux or macOS, and this is ${process.platform}. ` +
        'Run Beavers on one of those, or on Windows under WSL 2.',
    );
  }
  const found = Object.entries(PACKAGES).map(([name, packageName]) => ({ name, packageName, path: which(name) }));
  const missing = found.filter(({ path }) => !path).map(({ packageName }) => packageName);
  if (missing.length > 0) {
    const install = Object.entries(INSTALL_COMMANDS).find(([manager]) => which(manager))?.[1];
    throw new Error(
      `The sandbox cannot start without ${missing.join(', ')}. ` +
        `Run \`sudo ${install ?? INSTALL_COMMANDS['apt-get']} ${missing.join(' ')}\`.`,
    );
  }
  return Object.fromEntries(found.map(({ name, path }) => [name, path && realPath(path)]));
}

/** Adds the cause and the fix to what a sandbox printed when it failed to start. */
export function explainFailure(output: string, appArmorRestricts = appArmorRestrictsNamespaces()): string {
  return `The sandbox cannot start: ${causeAndFix(output, appArmorRestricts)}\nIt said: ${output.trim() || 'nothing'}`;
}

function causeAndFix(output: string, appArmorRestricts: boolean): string {
  if (/mount(ing)? proc|max_user_namespaces: Read-only/i.test(output)) {
    return `parts of /proc are masked, so it cannot mount its own. ${CONTAINER_FIX}`;
  }
  if (/Unknown option --/.test(output)) return 'bubblewrap is too old. Install a newer one.';
  if (/can-run: Permission denied/.test(output)) {
    return "Beavers' home is on a file system that runs no programs (noexec). Set BEAVERS_HOME to a folder on another.";
  }
  if (appArmorRestricts && /uid map|RTM_NEWADDR|namespace|Permission denied/i.test(output)) {
    const profile = `profile bwrap ${realPath(which('bwrap') ?? '/usr/bin/bwrap')} flags=(unconfined) { userns, }`;
    return (
      'AppArmor keeps bubblewrap from using user namespaces, as it does by default from Ubuntu 24.04. Run ' +
      `\`echo 'abi <abi/4.0>, ${profile}' | sudo tee /etc/apparmor.d/bwrap && ` +
      'sudo apparmor_parser -r /etc/apparmor.d/bwrap`.'
    );
  }
  if (/uid map|namespace|make \/ slave|pivot_root/i.test(output)) {
    return (
      `user namespaces are not allowed here. ${CONTAINER_FIX} On a host, run ` +
      '`sudo sysctl user.max_user_namespaces=15000`, and on Debian `sudo sysctl kernel.unprivileged_userns_clone=1`.'
    );
  }
  return 'its first command failed. If Beavers itself runs in a sandbox, run it outside; otherwise fix what is named below.';
}

function appArmorRestrictsNamespaces(): boolean {
  const setting = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
  return existsSync(setting) && readFileSync(setting, 'utf8').trim() === '1';
}

// Installs what the local sandbox needs. Shared by the set-up of a checkout and by `beavers demo`.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline/promises';

const PACKAGES = { bwrap: 'bubblewrap', socat: 'socat' };
const INSTALLERS = {
  'apt-get': 'apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq',
  dnf: 'dnf install -y',
  pacman: 'pacman -S --noconfirm --needed',
  zypper: 'zypper --non-interactive install',
  apk: 'apk add',
};

/** @param {string} program */
const onPath = (program) =>
  (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, program)));

/** @param {string} command */
async function maySudo(command) {
  if (!process.stdin.isTTY) return false;
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await lines
    .question(`The sandbox needs system packages. Run this with sudo?\n  ${command}\n[y/N] `)
    .catch(() => '');
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Says whether they are there afterwards. macOS has a sandbox of its own, and needs none. */
export async function ensureSandboxPrograms() {
  const missing = Object.entries(PACKAGES).flatMap(([program, name]) => (onPath(program) ? [] : [name]));
  if (process.platform !== 'linux' || missing.length === 0) return true;

  const installer = Object.entries(INSTALLERS).find(([program]) => onPath(program))?.[1];
  const command = installer && `${installer} ${missing.join(' ')}`;
  const isRoot = process.getuid?.() === 0;
  if (command && (isRoot || (await maySudo(command)))) {
    console.error(`Installing ${missing.join(', ')}…`);
    const [program = '', ...args] = [...(isRoot ? [] : ['sudo']), 'sh', '-c', command];
    if (spawnSync(program, args, { stdio: ['inherit', 2, 2] }).status === 0) return true;
  }
  console.error(
    `The sandbox needs ${missing.join(', ')}. Install ${command ? `with: sudo sh -c '${command}'` : 'them, and run this again.'}`,
  );
  return false;
}

import { execFile } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

const ANSWER_TIMEOUT_MS = 15_000;

/** Some launchers would download a toolchain or look for an update before answering. */
const STAY_OFFLINE = {
  COREPACK_ENABLE_NETWORK: '0',
  GOTOOLCHAIN: 'local',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  RUSTUP_AUTO_INSTALL: '0',
  npm_config_update_notifier: 'false',
};

/** Relative entries are left out: they would run programs from whatever project is the working folder. */
export function pathFolders(): string[] {
  return (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
}

export function which(name: string, folders = pathFolders()): string | undefined {
  return folders.map((folder) => join(folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** What a host program prints, away from any project's settings. One that is missing prints nothing. */
export function ask(name: string, args: string[], env: Record<string, string> = {}) {
  return new Promise<{ stdout: string; stderr: string }>((resolve) => {
    const program = which(name);
    if (!program) return resolve({ stdout: '', stderr: '' });
    const options = { cwd: '/', env: { ...process.env, ...STAY_OFFLINE, ...env }, timeout: ANSWER_TIMEOUT_MS };
    execFile(program, args, options, (_failure, stdout, stderr) => resolve({ stdout: stdout.trim(), stderr }));
  });
}

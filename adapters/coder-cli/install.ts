import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { glob, mkdir, mkdtemp, readdir, rename, rm, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { which } from '../sandboxing/host-programs.ts';
import { messageOf, quote } from './explain.ts';
import type { CoderSettings } from './settings.ts';

const INSTALL_MS = 10 * 60_000;
const VERSION_MS = 60_000;
const PROGRAM = 'program';
const run = promisify(execFile);

/** Which of a CLI's own tools can be switched off, and how, changes between versions. Only this one is tested. */
export interface Pin {
  id: string;
  title: string;
  package: string;
  version: string;
  /** A pattern for the native program, below `node_modules`. */
  program: string;
}

export const installFolder = (home: string, { id, version }: Pin) => resolve(home, 'coders', `${id}-${version}`);

/** Returns the program's path. The folder appears only once the program in it has been seen to run. */
export async function install(pin: Pin, { home, locks }: Pick<CoderSettings, 'home' | 'locks'>): Promise<string> {
  const folder = installFolder(home, pin);
  const program = join(folder, PROGRAM);
  if (existsSync(program)) return program;
  await locks.hold(`install-${pin.id}`, async () => {
    if (existsSync(program)) return;
    const parent = join(folder, '..');
    await mkdir(parent, { recursive: true, mode: 0o700 });
    // Other versions, and what an interrupted install left.
    const stale = (await readdir(parent)).filter((name) => name.startsWith(`${pin.id}-`));
    await Promise.all(stale.map((name) => removeFolder(join(parent, name))));
    const partial = await mkdtemp(`${folder}.partial-`);
    try {
      await download(pin, partial);
      await symlink(await findProgram(pin, partial), join(partial, PROGRAM));
      await rename(partial, folder);
    } finally {
      await removeFolder(partial);
    }
  });
  return program;
}

export const removeFolder = (folder: string) => rm(folder, { recursive: true, force: true, maxRetries: 3 });

async function download({ title, package: name, version }: Pin, folder: string): Promise<void> {
  const npm = which('npm');
  if (!npm) throw new Error(`${title} is installed with npm, which is not on PATH. Install npm, and try again.`);
  const spec = `${name}@${version}`;
  const flags = ['--ignore-scripts', '--include=optional', '--no-audit', '--no-fund', '--no-update-notifier'];
  // Under `npm start`, the environment holds npm's settings for that other project.
  const here = ['--global=false', '--location=project', '--dry-run=false', `--prefix=${folder}`];
  await run(npm, ['install', ...flags, ...here, '--loglevel=error', spec], { cwd: folder, timeout: INSTALL_MS }).catch(
    (error) => {
      const said = error.killed ? 'it took too long' : quote(error.stderr || messageOf(error));
      throw new Error(`npm could not install ${spec}: ${said}. Check the network, npm's registry and free disk space.`);
    },
  );
}

/** npm can bring builds for more than one C library. */
async function findProgram({ title, version, program }: Pin, folder: string): Promise<string> {
  for await (const path of glob(join('node_modules', program), { cwd: folder })) {
    const options = { cwd: folder, env: { HOME: folder }, timeout: VERSION_MS };
    const answer = await run(join(folder, path), ['--version'], options).catch(() => undefined);
    if (answer?.stdout.split(/\s/).includes(version)) return path;
  }
  const system = `${process.platform} ${process.arch}`;
  throw new Error(`npm brought no build of ${title} ${version} that runs on ${system}. Choose another coder.`);
}

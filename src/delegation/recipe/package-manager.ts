import type { PackageManifest } from './manifest.ts';
import type { Project } from './project.ts';
import { npmTool } from './shell.ts';

// A later pnpm refuses an earlier one's lockfile.
const PNPM_BY_LOCKFILE: Record<string, string> = { 5: 'pnpm@7', 6: 'pnpm@8' };

async function pnpm({ files, text }: Project, pinned: string | undefined) {
  const format = async () => /^lockfileVersion: ['"]?(\d+)/.exec(await text('pnpm-lock.yaml'))?.[1] ?? '';
  const tool = npmTool(pinned ? `pnpm@${pinned}` : (PNPM_BY_LOCKFILE[await format()] ?? 'pnpm'));
  const lock = files.has('pnpm-lock.yaml') ? '--frozen-lockfile' : '--no-lockfile';
  return { program: 'pnpm', setup: `pnpm install ${lock}`, ...tool };
}

async function yarn({ text }: Project, pinned: string | undefined) {
  const isClassic = pinned ? pinned.startsWith('1.') : !/^__metadata:/m.test(await text('yarn.lock'));
  if (isClassic) return { program: 'yarn', setup: 'yarn install --frozen-lockfile', ...npmTool('yarn@1') };
  // Any Yarn hands over to a release that is committed, and not every release is on the registry.
  const isCommitted = /^yarnPath:/m.test(await text('.yarnrc.yml'));
  const tool = npmTool(isCommitted ? 'yarn@1' : `@yarnpkg/cli-dist@${pinned ?? 4}`);
  return { program: 'yarn', setup: 'yarn install --immutable', ...tool };
}

/** The program that installs a Node project, at the version that it pins or that wrote its lockfile. */
export async function packageManager(project: Project, { packageManager }: PackageManifest) {
  const pinned = (name: string) => new RegExp(`^${name}@(\\d+\\.\\d+\\.\\d+)`).exec(String(packageManager))?.[1];
  if (project.files.has('pnpm-lock.yaml') || pinned('pnpm')) return pnpm(project, pinned('pnpm'));
  if (project.files.has('yarn.lock')) return yarn(project, pinned('yarn'));
  const isLocked = project.files.has('package-lock.json') || project.files.has('npm-shrinkwrap.json');
  const install = isLocked ? 'npm ci' : 'npm install --no-package-lock';
  // Run even when the base has no dependencies, since the change may add one.
  return { program: 'npm', setup: `${install} --no-audit --no-fund` };
}

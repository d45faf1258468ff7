import { posix } from 'node:path';
import { matcher } from './globs.ts';
import { dependenciesOf, type PackageManifest, parseManifest } from './manifest.ts';
import type { Project } from './project.ts';

export interface Member {
  folder: string;
  manifest: PackageManifest;
}

async function workspaceGlobs({ text }: Project, { workspaces }: PackageManifest): Promise<unknown> {
  const yaml = await text('pnpm-workspace.yaml');
  if (yaml) return (await import('yaml')).parseDocument(yaml).toJS()?.packages;
  return (workspaces as { packages?: unknown } | undefined)?.packages ?? workspaces;
}

/** The packages of an npm, pnpm or Yarn monorepo, without its root. */
export async function membersOf(project: Project, root: PackageManifest): Promise<Member[]> {
  const globs = await workspaceGlobs(project, root);
  if (!Array.isArray(globs)) return [];
  const isMember = matcher(globs.map(String), { below: false });
  const folders = [...project.files].filter((file) => file.endsWith('/package.json')).map(posix.dirname);
  return Promise.all(
    folders
      .filter((folder) => isMember(folder) && !/(^|\/)node_modules\//.test(folder))
      .map(async (folder) => ({ folder, manifest: parseManifest(await project.text(`${folder}/package.json`)) })),
  );
}

/** Returns a function that gives a package's folder, and those of the packages that it builds on however indirectly. */
export function foundations(members: Member[]): (member: Member) => string[] {
  const byName = Map.groupBy(members, ({ manifest }) => manifest.name);
  return (member) => {
    const reached = new Set([member]);
    for (const { manifest } of reached) {
      for (const [name, range] of dependenciesOf(manifest)) {
        const alias = /^workspace:(.+)@/.exec(String(range))?.[1];
        for (const next of byName.get(alias ?? name) ?? []) reached.add(next);
      }
    }
    return [...reached].map(({ folder }) => folder);
  };
}

import type { Check } from '../../../ports/recipe.ts';
import { literalGlob } from './globs.ts';
import { dependenciesOf, type PackageManifest, parseManifest, scriptsInPlay } from './manifest.ts';
import { packageManager } from './package-manager.ts';
import { checkOf, type Detector, SCRIPT_NAMES } from './project.ts';
import { foundations, type Member, membersOf } from './workspaces.ts';

const INSTALL_SCRIPTS = ['preinstall', 'install', 'postinstall', 'prepublish', 'preprepare', 'prepare', 'postprepare'];
// A script that only runs each package's script of the same name. Any other may build something first.
const EACH_PACKAGE =
  /^(pnpm|npm|yarn)( (run|-r|-ws|workspaces|foreach|-[Aptvi]+|--(recursive|parallel|stream|if-present|workspaces|color|no-bail|aggregate-output|sequential|all|topological(-dev)?|verbose|workspace-concurrency[= ]\d+)))*$/;

function scriptFor({ scripts }: PackageManifest, names: string[]): string | undefined {
  const isReal = (script: unknown) => typeof script === 'string' && !script.includes('no test specified');
  return names.find((name) => isReal(scripts?.[name]));
}

function checksOf(program: string, root: PackageManifest, members: Member[]): Check[] {
  const run = (script: string) => `${program} ${script === 'test' ? script : `run ${script}`}`;
  const foundationsOf = foundations(members);
  const underTest = scriptsInPlay(root.scripts, 'test');
  return SCRIPT_NAMES.flatMap(([kind, names]) => {
    const script = scriptFor(root, names);
    const withoutName = script && root.scripts?.[script]?.replace(` ${script}`, '').trim();
    if (script && (root.scripts?.[`post${script}`] || members.length === 0 || !EACH_PACKAGE.test(withoutName ?? ''))) {
      const runsAnyway = kind !== 'tests' && Object.values(underTest).some((text) => runsScript(text, script));
      return runsAnyway ? [] : [checkOf(kind, run(script))];
    }
    const each = members.flatMap((member) => {
      const own = scriptFor(member.manifest, script ? [script] : names);
      return own ? [{ ...checkOf(kind, run(own), member.folder), paths: foundationsOf(member).map(literalGlob) }] : [];
    });
    if (!script || !root.scripts?.[`pre${script}`] || each.length === 0) return each;
    // It usually builds what the packages import from each other. Passing it tests nothing.
    const paths = [...new Set(each.flatMap((check) => check.paths))];
    return [{ ...checkOf('types', run(`pre${script}`)), name: `Before ${kind}`, paths }, ...each];
  });
}

const runsScript = (text: unknown, script: string) =>
  new RegExp(`\\b(npm run|pnpm|pnpm run|yarn|yarn run) ${script}(\\s|$)`).test(String(text));

/** What an install does besides fetching packages. Undefined when only installing again can be trusted. */
function refreshOf(program: string, root: PackageManifest, members: Member[]): string | undefined {
  const manifests = [root, ...members.map(({ manifest }) => manifest)];
  // These put copies of the repository's own files into node_modules.
  const copies = (manifest: PackageManifest) =>
    manifest.dependenciesMeta || dependenciesOf(manifest).some(([, range]) => /^(file:|\.)/.test(String(range)));
  const hooksOf = ({ scripts }: PackageManifest) => INSTALL_SCRIPTS.filter((name) => scripts?.[name]);
  if (program === 'yarn' || manifests.some(copies) || members.some(({ manifest }) => hooksOf(manifest).length > 0)) {
    return undefined;
  }
  // `run` adds a script's own pre and post scripts.
  const hooks = hooksOf(root).filter((name) => !hooksOf(root).includes(/^(?:pre|post)(.+)/.exec(name)?.[1] ?? ''));
  return hooks.map((name) => `${program} run ${name}`).join(' && ');
}

export const node: Detector = async (project) => {
  if (!project.files.has('package.json')) return undefined;
  const root = parseManifest(await project.text('package.json'));
  const members = await membersOf(project, root);
  const { program, ...installing } = await packageManager(project, root);
  const builds =
    project.files.has('binding.gyp') ||
    /^injectWorkspacePackages: true/m.test(await project.text('pnpm-workspace.yaml'));
  return {
    ...installing,
    refresh: builds ? undefined : refreshOf(program, root, members),
    checks: checksOf(program, root, members),
    packages: members.map(({ folder }) => literalGlob(folder)),
  };
};

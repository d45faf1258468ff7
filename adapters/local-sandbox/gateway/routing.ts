import type { PackageSource } from '../../../ports/package-source.ts';
import { soleIndex } from '../../sandboxing/private-sources.ts';
import type { Registries } from '../../sandboxing/registries.ts';
import { pathBelow } from './downloads.ts';

const pythonName = (name: string) => name.toLowerCase().replaceAll(/[-_.]+/g, '-');

function isPythonMatch(name: string, listed: string): boolean {
  const [wanted, pattern] = [pythonName(name), pythonName(listed)];
  return pattern.endsWith('*') ? wanted.startsWith(pattern.slice(0, -1)) : wanted === pattern;
}

const isWithinModule = (inner: string, outer: string) =>
  `${inner}/`.toLowerCase().startsWith(`${outer.toLowerCase()}/`);

/** The source that lists a name. Of two that do, the one that is more exact. */
function claimant(sources: PackageSource[], matches: (listed: string) => boolean): PackageSource | undefined {
  const claims = sources.flatMap((source) => source.names.filter(matches).map(({ length }) => ({ source, length })));
  return claims.sort((first, second) => second.length - first.length)[0]?.source;
}

function pythonHome(path: string, sources: PackageSource[], { pip }: Registries): string | undefined {
  const name = /^([^/]+)\/$/.exec(path)?.[1];
  if (!name) return undefined;
  const source = claimant(sources, (listed) => isPythonMatch(name, listed));
  return (source ?? sources.find(({ names }) => names.length === 0))?.url ?? pip[0];
}

function goHome(path: string, sources: PackageSource[], { goProxies }: Registries): string | undefined {
  const module = path.replace(/\/@.*/, '').replaceAll('!', '');
  const source =
    claimant(sources, (prefix) => isWithinModule(module, prefix)) ??
    // Go also tries each shorter path, and a public module there could hold the private one's packages.
    claimant(sources, (prefix) => isWithinModule(prefix, module));
  return source?.url ?? goProxies[0];
}

/**
 * pip and Go are told of one index, and are sent on from there when a name belongs to another. So each name has exactly
 * one home, and a private one is never asked for in public. Other clients chose this index themselves, and would write
 * it into a lockfile as the home of whatever it gave them.
 */
export function otherHome(url: URL, userAgent: string, registries: Registries): string | undefined {
  for (const [kind, homeOf] of [
    ['pypi', pythonHome],
    ['go', goHome],
  ] as const) {
    const index = soleIndex(registries, kind);
    const path = index && pathBelow(url, index.url);
    if (!path || !(kind === 'pypi' ? userAgent.startsWith('pip/') : /^sumdb\/|\/@(v\/|latest$)/.test(path))) continue;
    const sources = (registries.sources ?? []).filter((source) => source.kind === kind);
    const home = homeOf(path, sources, registries)?.replace(/\/*$/, '/');
    if (home && home !== index.url && !(home.length > index.url.length && url.href.startsWith(home)))
      return home + path;
  }
  return undefined;
}

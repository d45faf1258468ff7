export interface PackageManifest {
  scripts?: Record<string, string>;
  [key: string]: unknown;
}

export function parseManifest(text = ''): PackageManifest {
  try {
    return JSON.parse(text.replace(/^\ufeff/, '')) ?? {};
  } catch {
    return {};
  }
}

export const dependenciesOf = (manifest: PackageManifest): [name: string, range: unknown][] =>
  ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies'].flatMap((key) =>
    Object.entries(manifest[key] ?? {}),
  );

/** The scripts that a command names, and those that they name in turn. */
export function scriptsInPlay(scripts: PackageManifest['scripts'], command: string): Record<string, string> {
  const inPlay: Record<string, string> = {};
  const pending = [command];
  for (const text of pending) {
    const words = text.split(/[\s"'&|;]+/);
    const named = (name: string) =>
      words.some((word) => word === name || (word.endsWith('*') && name.startsWith(word.replace(/\*+$/, ''))));
    for (const [name, script] of Object.entries(scripts ?? {})) {
      if (Object.hasOwn(inPlay, name) || !(named(name) || named(name.replace(/^(pre|post)/, '')))) continue;
      inPlay[name] = script;
      pending.push(String(script));
    }
  }
  return inPlay;
}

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

/** Each is tried on every script, so past this many they are taken to name them all. */
const MOST_WILDCARDS = 100;

/** The scripts that a command names, and those that they name in turn. */
export function scriptsInPlay(scripts: PackageManifest['scripts'], command: string): Record<string, string> {
  const unnamed = new Map(Object.entries(scripts ?? {}));
  const inPlay = new Map<string, string>();
  const wordsOf = (text: unknown) => String(text).split(/[\s"'&|;]+/);
  let wildcards = 0;

  function namedBy(word: string): string[] {
    const withHooks = (name: string) => [name, `pre${name}`, `post${name}`];
    if (!word.endsWith('*')) return withHooks(word);
    const starts = withHooks(++wildcards > MOST_WILDCARDS ? '' : word.replace(/(?<!\*)\*+$/, ''));
    return [...unnamed.keys()].filter((name) => starts.some((start) => name.startsWith(start)));
  }

  const words = new Set(wordsOf(command));
  for (const word of words) {
    for (const name of namedBy(word)) {
      const script = unnamed.get(name);
      if (script === undefined) continue;
      unnamed.delete(name);
      inPlay.set(name, script);
      for (const next of wordsOf(script)) words.add(next);
    }
  }
  return Object.fromEntries(inPlay);
}

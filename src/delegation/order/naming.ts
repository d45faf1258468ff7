import type { RepositorySettings } from '../../repository-settings.ts';

interface Naming {
  summary: string;
  runId: string;
  login: string | undefined;
}

function fill(pattern: string, { summary, runId, login = 'beavers' }: Naming): string {
  const slug = (summary.toLowerCase().match(/[a-z0-9]+/g) ?? ['change']).slice(0, 6).join('-').slice(0, 40);
  const values: Record<string, string> = { summary, slug, login, id: runId.slice(0, 8) };
  return pattern.replace(/\{(\w+)\}/g, (whole, name) => values[name] ?? whole);
}

export const titleFor = ({ title }: RepositorySettings, naming: Naming): string => fill(title, naming).slice(0, 256);

/** Never a branch that exists, nor one that git would take for a folder of branches or the other way about. */
export function branchFor({ branch: pattern }: RepositorySettings, naming: Naming, taken: string[]): string {
  const clashes = (name: string) =>
    taken.some((other) => other === name || other.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  const choices = [pattern, `${pattern}-{id}`].map((each) => fill(each, naming));
  const free = choices.find((name) => !clashes(name));
  if (free) return free;
  throw new Error(`The branch ${choices[0]} clashes with one that exists. Set another branch pattern in beavers.toml.`);
}

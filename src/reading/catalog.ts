import type { FolderRepository, HostedRepository, Repository, RepositoryHost } from '../../ports/repository.ts';

export interface RepositoryList {
  folders: FolderRepository[];
  /** `owner/name` or `owner/*`. */
  hosted: string[];
}

const REPOSITORY_NAME = /^[\w-]+\/(?!\.\.?$)[\w.-]+$/;
const noHost = () => Promise.reject(new Error('BEAVERS_REPOS lists no GitHub repository.'));
const NO_HOST: RepositoryHost = { describe: noHost, list: noHost };
const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** The repositories that Beavers may touch. Every read and every order finds its repository here. */
export class Catalog {
  readonly #list: RepositoryList;
  readonly #host: RepositoryHost;

  constructor(list: RepositoryList, host = NO_HOST) {
    this.#list = list;
    this.#host = host;
  }

  get entries(): string[] {
    return [...this.#list.hosted, ...this.#list.folders.map(({ name }) => name)];
  }

  /** Whether this is a repository's full name. */
  lists(name: string): boolean {
    return this.entries.some((entry) => same(entry, name.trim()) || same(entry, name.trim().replace(/\/[^/]+$/, '/*')));
  }

  /** Only those of these repositories that are listed here too. */
  narrowedTo(names: string[]): Catalog {
    const folders = this.#list.folders.filter((folder) => names.some((name) => same(name, folder.name)));
    const hosted = names.filter((name) => name.includes('/') && this.lists(name));
    return new Catalog(
      { folders, hosted: hosted.map((name) => (name.endsWith('/*') ? name : this.nameOf(name))) },
      this.#host,
    );
  }

  /** The listed name for what a model wrote, which may lack the owner or differ in case. */
  nameOf(written: string): string {
    const name = written.trim();
    const exact = this.entries.find((entry) => same(entry, name) && !entry.endsWith('/*'));
    if (exact) return exact;
    const candidates = this.#list.hosted.flatMap((entry) => {
      const [owner, repo = ''] = entry.split('/');
      const full = name.includes('/') ? name : `${owner}/${name}`;
      if (repo !== '*') return same(full, entry) ? [entry] : [];
      return REPOSITORY_NAME.test(full) && same(full.split('/')[0] ?? '', owner ?? '') ? [full.toLowerCase()] : [];
    });
    const [only, ...others] = new Set(candidates);
    if (only && others.length === 0) return only;
    const problem = only ? `"${name}" could be ${candidates.join(' or ')}` : `"${name}" is not a repository I may use`;
    throw new Error(`${problem}. The repositories are: ${this.entries.join(', ')}.`);
  }

  async describe(name: string): Promise<Repository> {
    return this.#list.folders.find((folder) => folder.name === name) ?? this.#host.describe(name);
  }

  /** Every listed name. One that came from an `owner/*` listing needs no further look-up, and has its repository. */
  async all(): Promise<Map<string, HostedRepository | undefined>> {
    const owners = this.#list.hosted.filter((entry) => entry.endsWith('/*')).map((entry) => entry.slice(0, -2));
    const listed = (await Promise.all(owners.map((owner) => this.#host.list(owner)))).flat();
    return new Map([
      ...this.entries.filter((entry) => !entry.endsWith('/*')).map((name) => [name, undefined] as const),
      ...listed.map((repository) => [this.nameOf(repository.name), repository] as const),
    ]);
  }
}

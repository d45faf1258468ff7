import type { CodeReader, Snapshot } from '../../ports/code-reader.ts';
import type { HostedRepository, Repository } from '../../ports/repository.ts';
import type { Seen } from '../../ports/run.ts';
import { messageOf, shortCommit } from '../text.ts';
import type { Catalog } from './catalog.ts';
import { Evidence } from './evidence.ts';

/** One repository at one commit. */
export interface Place {
  repository: Repository;
  snapshot: Snapshot;
  commit: string;
  /** How results name it. */
  label: string;
}

export const isPublic = (repository: Repository): boolean => repository.kind === 'hosted' && !repository.private;

/** One run's view of the repositories: each is fetched once, by the first read of it. */
export class Reading {
  readonly evidence: Evidence;
  /** Repository name to cause. */
  readonly failedFetches = new Map<string, string>();
  readonly catalog: Catalog;
  readonly #code: CodeReader;
  readonly #repositories = new Map<string, Promise<Repository>>();
  readonly #snapshots = new Map<string, Promise<Snapshot>>();
  #names: Promise<string[]> | undefined;

  constructor(catalog: Catalog, code: CodeReader, earlier?: Seen) {
    this.catalog = catalog;
    this.#code = code;
    this.evidence = new Evidence(earlier);
  }

  names(): Promise<string[]> {
    this.#names ??= this.catalog.all().then((all) => {
      for (const [name, repository] of all) {
        if (repository && !this.#repositories.has(name)) this.#repositories.set(name, Promise.resolve(repository));
      }
      return [...all.keys()];
    });
    return this.#names;
  }

  async repository(repo: string): Promise<Repository> {
    const name = this.catalog.nameOf(repo);
    // The listed name stays, also when the host has renamed the repository or writes it in another case.
    const repository = this.#repositories.get(name) ?? this.catalog.describe(name);
    this.#repositories.set(name, repository);
    return { ...(await repository), name };
  }

  /** The names of those that this run has looked into, or listed, and that are not public. */
  async privateOnes(): Promise<string[]> {
    const all = await Promise.all(
      [...this.#repositories.keys()].map((name) => this.repository(name).catch(() => undefined)),
    );
    return all.flatMap((repository) => (repository && !isPublic(repository) ? [repository.name] : []));
  }

  async hosted(repo: string): Promise<HostedRepository> {
    const repository = await this.repository(repo);
    if (repository.kind === 'hosted') return repository;
    throw new Error(`${repository.name} is a local folder, so it has no issues, pull requests or checks. Use history.`);
  }

  async allHosted(): Promise<HostedRepository[]> {
    const all = await Promise.all((await this.names()).map((name) => this.repository(name)));
    return all.filter((repository) => repository.kind === 'hosted');
  }

  async snapshot(repo: string): Promise<Snapshot> {
    const name = this.catalog.nameOf(repo);
    const snapshot = this.#snapshots.get(name) ?? this.#fetch(name);
    this.#snapshots.set(name, snapshot);
    return snapshot;
  }

  async at(repo: string, ref?: string): Promise<Place> {
    const snapshot = await this.snapshot(repo);
    const repository = await this.repository(repo);
    const wanted = ref?.trim() || snapshot.defaultBranch;
    const commit = await snapshot.resolve(wanted);
    if (!commit) throw new Error(unknownRef(repository, snapshot, wanted));
    const named = commit.startsWith(wanted) ? '' : ` (${wanted})`;
    return { repository, snapshot, commit, label: `${repository.name}@${shortCommit(commit)}${named}` };
  }

  async commit(repo: string, ref?: string): Promise<string> {
    return (await this.at(repo, ref)).commit;
  }

  async #fetch(name: string): Promise<Snapshot> {
    try {
      return await this.#code.open(await this.repository(name));
    } catch (error) {
      // An older copy is not read instead: it could be wrong, or access may have been taken away.
      this.failedFetches.set(name, messageOf(error));
      throw new Error(`Could not fetch ${name}, so it cannot be read in this run: ${messageOf(error)}`);
    }
  }
}

function unknownRef({ name, kind }: Repository, { branches, defaultBranch }: Snapshot, ref: string): string {
  if (branches.size === 0) return `${name} has no commits yet.`;
  const some = [...new Set([defaultBranch, ...branches.keys()])].slice(0, 15).join(', ');
  const pulls = kind === 'hosted' ? ', pull/N/head' : '';
  return `${name} has no ref "${ref}". Use a branch, a tag${pulls} or a commit. Branches include: ${some}.`;
}

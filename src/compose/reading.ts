import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { enclosingRepository } from '../../adapters/git/folder.ts';
import { gitMirrors } from '../../adapters/git/mirrors.ts';
import type { GitAuthorization } from '../../ports/repository.ts';
import type { Config } from '../config.ts';
import { Catalog, type RepositoryList } from '../reading/catalog.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { composeHome } from './home.ts';

export type Reading = Awaited<ReturnType<typeof composeReading>>;

export const noGitHub = () => Promise.reject(new Error('BEAVERS_REPOS lists no GitHub repository.'));

/** Git's header holds the token in another encoding, which the redactor must know too. */
export const learning =
  (redactor: Redactor, authorize: GitAuthorization = noGitHub): GitAuthorization =>
  async (repo, need) => {
    const header = await authorize(repo, need);
    redactor.learn(header.split(' ').at(-1) ?? '');
    return header;
  };

/** The repository that holds `folder`; else what `BEAVERS_REPOS` lists; else the one that the command was run in. */
export async function repositoriesHere(config: Config, folder?: string): Promise<RepositoryList> {
  if (!folder && config.listsRepositories) return config.repositories();
  const path = existsSync(folder ?? '.') ? await enclosingRepository(folder ?? '.') : undefined;
  if (path) return { hosted: [], folders: [{ kind: 'folder', name: basename(path), path }] };
  throw new Error(
    folder
      ? `--repo ${folder} is not a folder in a git repository. Give the path of a clone.`
      : 'This is not a git folder, and BEAVERS_REPOS is not set. Run this in a clone, or set BEAVERS_REPOS.',
  );
}

export async function composeReading(config: Config, list: RepositoryList, { serving = false } = {}) {
  const { redactor, log, locks } = composeHome(config, { serving });
  const githubSettings =
    list.hosted.length > 0 ? { ...config.github(), onSecret: (token: string) => redactor.learn(token) } : undefined;
  const github =
    githubSettings && (await import('../../adapters/github/reading.ts')).connectGitHubReader(githubSettings);
  return {
    ...{ list, redactor, locks, github, githubSettings },
    log,
    forge: github?.forge,
    catalog: new Catalog(list, github?.host),
    code: gitMirrors(join(config.home, 'mirrors'), locks, learning(redactor, github?.gitAuthorization)),
  };
}

import { isAbsolute, resolve } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import type { Config } from '../config.ts';
import { Catalog } from '../reading/catalog.ts';
import type { Redactor } from '../secrets/redactor.ts';

const NAME = 'BEAVERS_MEMORY_REMOTE';

/** The git repository through which replicas share memory, if there is one. */
export function memoryRemote(config: Config, redactor: Pick<Redactor, 'learn'>): string | undefined {
  const given = config.databaseUrl()
    ? config.variable(
        NAME,
        "With BEAVERS_DATABASE_URL, replicas share memory through git. Give an empty private repository's https address, or a bare one's path",
      )
    : config.optional(NAME);
  if (!given) return undefined;
  const url = URL.parse(given);
  if (!isAbsolute(given) && !/^(https?|file):$/.test(url?.protocol ?? ''))
    throw new Error(`${NAME} must be an address such as https://USER:TOKEN@HOST/team/memory.git, or a full path.`);
  // A user's name is no secret, unless it stands in for the token.
  const token = (url?.password !== 'x-oauth-basic' && url?.password) || url?.username || '';
  for (const spelling of [token, percentDecoded(token)]) redactor.learn(spelling);

  const list = config.listsRepositories ? config.repositories() : { hosted: [], folders: [] };
  const path = url ? percentDecoded(url.pathname) : given;
  const name = path
    .replace(/(\.git)?\/*$/, '')
    .split('/')
    .slice(-2)
    .join('/');
  const isListed = url?.host
    ? new Catalog(list).lists(name)
    : list.folders.some((folder) => folder.path === resolve(path));
  if (isListed)
    throw new Error(
      `BEAVERS_REPOS lists ${NAME}, so anyone could read what is private in memory. Keep it in a repository that is not listed.`,
    );
  return given;
}

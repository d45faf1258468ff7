import { existsSync } from 'node:fs';
import { GitError, git } from './git.ts';

/** The top of the working tree that holds `path`, if there is one. */
export async function enclosingRepository(path: string): Promise<string | undefined> {
  try {
    return (await git(['rev-parse', '--show-toplevel'], { cwd: path, userConfig: true })).trimEnd();
  } catch (error) {
    if (error instanceof GitError && !error.message.includes('safe.directory')) return undefined;
    throw error;
  }
}

/** Where a listed folder keeps its objects. A folder inside a repository is refused, since that would open all of it. */
export async function gitFolderOf(path: string): Promise<string> {
  if (!existsSync(path)) throw new Error(`${path} does not exist. Correct it in BEAVERS_REPOS.`);
  const query = ['rev-parse', '--show-object-format', '--show-prefix', '--path-format=absolute', '--git-common-dir'];
  const answer = await git(query, { cwd: path, userConfig: true }).catch((error: Error) => {
    throw new Error(`${path} is not a git repository that Beavers can read. Correct BEAVERS_REPOS. ${error.message}`);
  });
  const [format, prefix, gitDir = ''] = answer.split('\n');
  if (prefix)
    throw new Error(`${path} is inside a git repository. List that repository's top folder in BEAVERS_REPOS.`);
  if (format !== 'sha1') throw new Error(`${path} names its objects with ${format}. Beavers reads SHA-1 repositories.`);
  return gitDir;
}

import { ensureBare } from './bare.ts';
import { commitHeader, fileChange } from './fast-import.ts';
import { enclosingRepository, gitFolderOf } from './folder.ts';
import { GitError, git } from './git.ts';

const BRANCH = 'refs/heads/main';

/** A bare repository of one commit, which is the same whenever the files are. */
export async function repositoryOfFiles(cwd: string, files: Record<string, string>): Promise<void> {
  await ensureBare(cwd);
  const input = [
    `commit ${BRANCH}\n${commitHeader(1767225600, 'Add the files')}`,
    ...Object.entries(files).map(([path, text]) => fileChange(path, text)),
  ].join('');
  await git(['fast-import', '--quiet'], { cwd, input });
  await git(['symbolic-ref', 'HEAD', BRANCH], { cwd });
}

/** A bare repository whose one branch ends at `ref`. It borrows the clone's objects, and writes nothing there. */
export async function repositoryAtRef(cwd: string, clone: string, ref: string): Promise<void> {
  const top = await enclosingRepository(clone);
  if (!top) throw new Error(`${clone} is not a git repository. Give the path of a clone.`);
  const query = ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`];
  const commit = await git(query, { cwd: top, userConfig: true }).catch((error) => {
    if (!(error instanceof GitError)) throw error;
    throw new Error(`${top} has no commit "${ref}". Fetch it, or give a branch, a tag or a commit that it has.`);
  });
  await ensureBare(cwd, await gitFolderOf(top));
  await git(['update-ref', BRANCH, commit.trim()], { cwd });
  await git(['symbolic-ref', 'HEAD', BRANCH], { cwd });
}

export async function headOfRepository(cwd: string): Promise<string> {
  return (await git(['rev-parse', 'HEAD'], { cwd })).trim();
}

/** Zero for a file that is not there. */
export async function lineCount(cwd: string, path: string): Promise<number> {
  const text = await git(['cat-file', 'blob', `HEAD:${path}`], { cwd }).catch(() => '');
  return text ? text.replace(/\n$/, '').split('\n').length : 0;
}

import { git, gitBytes } from './git.ts';

interface Commit {
  tree: string;
  /** The parents after the first. */
  merged: string[];
  message: Buffer;
}

/** The commits after `start` by first parents, up to `head`. Oldest first. */
export async function readCommits(cwd: string, start: string, head: string): Promise<Commit[]> {
  const format = ['--no-commit-header', '--format=%H %T %P'];
  const listing = await git(['rev-list', '--first-parent', '--reverse', ...format, `${start}..${head}`, '--'], { cwd });
  const rows = (listing.match(/.+/g) ?? []).map((row) => row.trim().split(' '));
  if ((rows[0] ? rows[0][2] : head) !== start) {
    throw new Error(`${head} does not follow ${start} by its first parents. Make the change again, on top of it.`);
  }
  const commits: Commit[] = [];
  for (const [id = '', tree = '', , ...merged] of rows) {
    const raw = await gitBytes(['cat-file', 'commit', id], { cwd });
    const gap = raw.indexOf('\n\n');
    commits.push({ tree, merged, message: raw.subarray(gap < 0 ? raw.length : gap + 2) });
  }
  return commits;
}

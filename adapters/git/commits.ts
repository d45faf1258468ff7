import { git, gitBytes } from './git.ts';

export interface Commit {
  id: string;
  tree: string;
  parent: string;
  /** The parents after the first. */
  merged: string[];
}

/** The commits after `start` by first parents, up to `head`, oldest first. Undefined when those miss `start`. */
export async function commitsAfter(cwd: string, start: string, head: string): Promise<Commit[] | undefined> {
  const args = ['rev-list', '--first-parent', '--reverse', '--format=%H %T %P', `${start}..${head}`, '--'];
  const commits = ((await git(args, { cwd })).match(/^(?!commit ).+/gm) ?? [])
    .map((row) => row.split(' '))
    .map(([id = '', tree = '', parent = '', ...merged]) => ({ id, tree, parent, merged }));
  return (commits[0]?.parent ?? head) === start ? commits : undefined;
}

export async function commitsOnTopOf(cwd: string, start: string, head: string): Promise<Commit[]> {
  const commits = await commitsAfter(cwd, start, head);
  if (commits) return commits;
  throw new Error(`${head} does not follow ${start}, and Beavers never rewrites history. Ask for the change again.`);
}

export async function messageOf(cwd: string, commit: string): Promise<Buffer> {
  const raw = await gitBytes(['cat-file', 'commit', commit], { cwd });
  const gap = raw.indexOf('\n\n');
  return raw.subarray(gap < 0 ? raw.length : gap + 2);
}

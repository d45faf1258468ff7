import { execFile, execFileSync } from 'node:child_process';
import { devNull } from 'node:os';

/** The host's own git settings must not change what the server does. */
export const gitEnvironment = () => ({ PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: '1' });

interface RunOptions {
  cwd?: string;
  input?: string | Buffer;
  env?: Record<string, string>;
}

export function run(program: string, args: string[], { cwd, input, env }: RunOptions = {}): Promise<Buffer> {
  const options = {
    cwd,
    env: { ...gitEnvironment(), ...env },
    maxBuffer: 64 * 1024 * 1024,
    encoding: 'buffer' as const,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, options, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin?.on('error', () => {}).end(input);
  });
}

export const gitWith = (gitDir: string, args: string[], options?: RunOptions) =>
  run('git', ['--git-dir', gitDir, ...args], options);

export const git = async (gitDir: string, ...args: string[]) => (await gitWith(gitDir, args)).toString().trim();

export function headBranch(gitDir: string): string {
  const args = ['--git-dir', gitDir, 'symbolic-ref', '--short', 'HEAD'];
  return execFileSync('git', args, { env: gitEnvironment(), encoding: 'utf8' }).trim();
}

export const commitAt = (gitDir: string, ref: string): Promise<string | undefined> =>
  git(gitDir, 'rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`).catch(() => undefined);

export const branchTip = (gitDir: string, branch: string) => commitAt(gitDir, `refs/heads/${branch}`);

export async function branchTips(gitDir: string): Promise<Map<string, string>> {
  const lines = await git(gitDir, 'for-each-ref', '--format=%(objectname) %(refname:lstrip=2)', 'refs/heads');
  return new Map([...lines.matchAll(/^(\w+) (.+)$/gm)].map(([, commit = '', branch = '']) => [branch, commit]));
}

export const moveRef = (gitDir: string, ref: string, commit: string) => git(gitDir, 'update-ref', ref, commit);

export const isAhead = async (gitDir: string, base: string, head: string) =>
  (await git(gitDir, 'rev-list', '--max-count=1', `${base}..${head}`)) !== '';

/** GitHub leaves out a large file's patch, at a size that it does not publish. */
const MOST_PATCH_LINES = 3000;
const CHANGES: Record<string, string> = { A: 'added', D: 'removed' };

export async function changedFiles(gitDir: string, base: string, head: string) {
  const diff = (format: string) => git(gitDir, 'diff', '--no-renames', '-z', format, `${base}...${head}`);
  const [counts, statuses, patches] = await Promise.all([diff('--numstat'), diff('--name-status'), diff('--patch')]);
  // A file that changes its type has two sections under one heading, and the last is the new file's.
  const sections = new Map(patches.split(/\n(?=diff --git )/).map((section) => [section.split('\n', 1)[0], section]));
  const hunks = [...sections.values()].map((section) => /\n(@@ .*)$/s.exec(section)?.[1]);
  const letters = statuses.split('\0').filter((_, index) => index % 2 === 0);
  return counts
    .split('\0')
    .filter(Boolean)
    .map((line, index) => {
      const [additions, deletions, ...path] = line.split('\t');
      return {
        filename: path.join('\t'),
        status: CHANGES[letters[index] ?? ''] ?? 'modified',
        additions: Number(additions) || 0,
        deletions: Number(deletions) || 0,
        patch: Number(additions) + Number(deletions) > MOST_PATCH_LINES ? undefined : hunks[index],
      };
    });
}

import { hash } from 'node:crypto';
import { isAbsolute, join } from 'node:path';
import { unescape as percentDecoded } from 'node:querystring';
import type { Replicas } from '../../../ports/replicas.ts';
import { removeAbandonedLocks } from '../abandoned-locks.ts';
import { GitError, git } from '../git.ts';
import { isNote } from './files.ts';
import { type IdChange, rawChanges } from './listing.ts';
import { patientGit } from './patient-git.ts';
import { START } from './unannounced.ts';

export interface RemoteSettings {
  /** An https address, which may hold a token, or a folder. */
  url: string;
  replicas: Replicas;
  /** The remote has worked before, and memory was opened without it. */
  onUnusable(error: unknown): void;
}

export type Remote = ReturnType<typeof noteRemote>;

const BRANCH = 'refs/heads/main';
const FETCHED = 'refs/remotes/shared/main';
/** This copy's own first commit, since a fetch replaces START with the remote's. */
const FIRST = 'refs/beavers/first';
const MARKS = '+refs/announced/s*:refs/announced/s*';
const OVERTAKEN = /fetch first|non-fast-forward|but expected|reference already exists|incorrect old value/;

/** Git would put an address's token on the command line of its helper, and in some errors. */
function withoutLogin(given: string): { url: string; authorization?: string } {
  const url = URL.parse(given);
  if (!url?.username && !url?.password) return { url: given };
  const login = Buffer.from(percentDecoded(`${url.username}:${url.password}`));
  return {
    url: Object.assign(url, { username: '', password: '' }).href,
    authorization: `Basic ${login.toString('base64')}`,
  };
}

/** The memory that replicas share. Each has a copy, and a write counts once the remote has taken it. */
export function noteRemote(cwd: string, { url: given, replicas }: RemoteSettings) {
  const { url, authorization } = withoutLogin(given);
  const options = { cwd, authorization, config: { 'remote.shared.url': url }, timeoutMs: 30_000 };
  // The last commit that this copy and this remote both had.
  const agreedRef = `refs/beavers/agreed-${hash('sha256', url).slice(0, 16)}`;
  const idOf = async (ref: string) =>
    (await git(['rev-parse', '--verify', '--quiet', ref], { cwd, judgeByComplaint: true })).trim();
  const explain = ({ message }: Error) => {
    const cause = message
      .replace(/^To .*\n/, '')
      .replace(/\n.*/s, '')
      .trim();
    throw new Error(
      `BEAVERS_MEMORY_REMOTE cannot be used (${cause}). Check its address, and that its token may write.`,
    );
  };

  /** A replica that is killed leaves git's locks in its own copy, and in a remote that is a folder. */
  const reach = (command: string, ...args: string[]) => {
    const run = () => git([command, '--quiet', ...args], options);
    return run().catch(async (error) => {
      const folders = [join(cwd, '.git'), ...(isAbsolute(url) ? [url] : [])];
      const cleared = error.message.includes('.lock') ? await Promise.all(folders.map(removeAbandonedLocks)) : [];
      return cleared.includes(true) ? run() : Promise.reject(error);
    });
  };

  /** False when someone else pushed first. */
  async function push(commit: string, ...more: string[]): Promise<boolean> {
    try {
      await reach('push', '--atomic', 'shared', `${commit}:${BRANCH}`, ...more);
    } catch (error) {
      return error instanceof GitError && OVERTAKEN.test(error.message) ? false : explain(error as Error);
    }
    replicas.tell('memory', commit);
    return true;
  }
  const offer = async (commit: string, ...more: string[]) => ((await push(commit, ...more)) ? commit : undefined);

  /** Empty when the remote is. */
  async function fetch(): Promise<string> {
    // Pruning would take this copy's own marks too.
    await patientGit(cwd, ['update-ref', '-d', FETCHED]);
    const refs = ['+refs/heads/*:refs/remotes/shared/*', '+refs/announced/*:refs/announced/*'];
    await reach('fetch', '--no-tags', '--no-auto-gc', 'shared', ...refs).catch(explain);
    return idOf(FETCHED);
  }

  async function firstCommit(): Promise<string> {
    if (!(await idOf(FIRST)) && (await idOf(START))) await patientGit(cwd, ['update-ref', FIRST, START]);
    return idOf(FIRST);
  }

  const joined = async (tree: string, one: string, other: string) =>
    (await git(['commit-tree', tree, '-p', one, '-p', other, '-m', "Merge a replica's own commits"], { cwd })).trim();

  async function merged(ours: string, theirs: string): Promise<string> {
    const tree = await git(['merge-tree', '--write-tree', '--allow-unrelated-histories', ours, theirs], { cwd }).catch(
      () => {
        throw new Error(
          `${cwd} has commits that conflict with BEAVERS_MEMORY_REMOTE. Merge ${FETCHED} there with git.`,
        );
      },
    );
    return joined(tree.trim(), theirs, ours);
  }

  /** The commit that both should be at, which the remote then has. Undefined if it moved meanwhile. */
  async function meet(head: string): Promise<string | undefined> {
    const agreed = await idOf(agreedRef);
    const isNew = !agreed && head === (await firstCommit());
    const theirs = await fetch();
    if (!theirs) return offer(head, MARKS);
    if (theirs === head || isNew) return theirs;
    const base = (await git(['merge-base', head, theirs], { cwd, judgeByComplaint: true })).trim();
    // A new replica found the remote empty. Its starter files must not take the place of what this copy knows.
    if (!base && theirs === (await idOf(START))) return offer(await joined(`${head}^{tree}`, head, theirs), MARKS);
    // With nothing of its own, this copy follows the remote even where a person has rewritten it.
    if (agreed === head || base === head) return theirs;
    return offer(base === theirs ? head : await merged(head, theirs));
  }

  // Kept apart, since a token that may only read fetches well.
  const failing = new Map<'meet' | 'push', number>();
  async function watched<T>(kind: 'meet' | 'push', attempt: Promise<T>): Promise<T> {
    const result = await attempt.catch((error) => {
      if (!failing.has(kind)) failing.set(kind, Date.now());
      throw error;
    });
    failing.delete(kind);
    return result;
  }

  return {
    push: (commit: string) => watched('push', push(commit)),
    meet: (head: string) => watched('meet', meet(head)),
    failingSince: () => (failing.size > 0 ? Math.min(...failing.values()) : undefined),
    agree: (commit: string) => patientGit(cwd, ['update-ref', agreedRef, commit]),
    hasAgreed: async () => (await idOf(agreedRef)) !== '',
    pushMark: (mark: string) => reach('push', 'shared', `+${mark}:${mark}`).catch(explain),

    async changesBetween(from: string, to: string): Promise<{ notes: IdChange[]; others: string[] }> {
      const all = rawChanges(await git(['diff-tree', '-r', '-z', '--no-renames', from, to], { cwd }));
      return {
        notes: all.filter(({ path }) => isNote(path)),
        others: all.map(({ path }) => path).filter((path) => !isNote(path)),
      };
    },
  };
}

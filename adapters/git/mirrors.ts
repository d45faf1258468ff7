import { createHash } from 'node:crypto';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { Locks } from '../../ports/locks.ts';
import type { FolderRepository, GitAuthorization, HostedRepository, Repository } from '../../ports/repository.ts';
import { removeAbandonedLocks } from './abandoned-locks.ts';
import { ensureBare } from './bare.ts';
import { gitFolderOf } from './folder.ts';
import { git, parseRefs } from './git.ts';
import { type ObjectReader, objectReader } from './object-reader.ts';
import { type Fetched, snapshotOf } from './snapshot.ts';

const FETCH_TIMEOUT_MS = 30 * 60_000;

export const asFolderName = (name: string): string => name.replace(/[^\w.-]/g, '-');

export function mirrorPath(root: string, repository: Repository): string {
  const address = repository.kind === 'hosted' ? repository.cloneUrl : repository.path;
  const digest = createHash('sha256').update(address).digest('hex').slice(0, 10);
  return join(root, `${asFolderName(repository.name)}-${digest}.git`);
}

export function gitMirrors(root: string, locks: Locks, authorize: GitAuthorization): CodeReader {
  const readers = new Map<string, ObjectReader>();
  const notYetStarted = new Map<string, Promise<Fetched>>();

  async function fetch(repository: HostedRepository, refspecs: string[]): Promise<Map<string, string>> {
    const cwd = mirrorPath(root, repository);
    await ensureBare(cwd);
    const options = { cwd, authorization: await authorize(repository.name), timeoutMs: FETCH_TIMEOUT_MS };
    const args = ['fetch', '--quiet', '--prune', '--no-tags', '--', repository.cloneUrl, ...refspecs];
    // Git's only sign of the HTTP status is in its message.
    const shouldRetry = ({ error }: { error: Error }) => /returned error: (429|5\d\d)/.test(error.message);
    const run = () => pRetry(() => git(args, options), { retries: 2, minTimeout: 500, shouldRetry });
    await run().catch(async (error) => {
      if (!(await removeAbandonedLocks(cwd))) throw error;
      await run();
    });
    return parseRefs(await git(['for-each-ref', '--format=%(objectname) %(refname)'], { cwd }));
  }

  async function fetchHosted(repository: HostedRepository, lock: string): Promise<Fetched> {
    return {
      refs: await fetch(repository, ['+refs/heads/*:refs/heads/*', '+refs/tags/*:refs/tags/*']),
      defaultBranch: repository.defaultBranch,
      // A large project has tens of thousands of these, so each is fetched when it is asked for.
      fetchPull: (ref) => locks.hold(lock, async () => (await fetch(repository, [`+${ref}:${ref}`])).get(ref)),
    };
  }

  /** The mirror borrows the folder's objects, so nothing is copied and none of the folder's settings apply to reads. */
  async function viewFolder(repository: FolderRepository): Promise<Fetched> {
    const cwd = mirrorPath(root, repository);
    await ensureBare(cwd, await gitFolderOf(repository.path));
    const listing = await git(['ls-remote', '--symref', '--', repository.path], { cwd, userConfig: true });
    return { refs: parseRefs(listing), defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? 'HEAD' };
  }

  return {
    async open(repository) {
      const gitDir = mirrorPath(root, repository);
      const lock = gitDir.slice(root.length + 1);
      // Callers may share a fetch only while it has not begun: one under way could miss a push that they must see.
      const fetching: Promise<Fetched> =
        notYetStarted.get(gitDir) ??
        locks
          .hold(lock, async () => {
            notYetStarted.delete(gitDir);
            // The folder's time says when it was last used. A first use has none yet.
            await utimes(gitDir, new Date(), new Date()).catch(() => {});
            return repository.kind === 'hosted' ? fetchHosted(repository, lock) : viewFolder(repository);
          })
          .catch((error) => {
            if (notYetStarted.get(gitDir) === fetching) notYetStarted.delete(gitDir);
            throw error;
          });
      notYetStarted.set(gitDir, fetching);

      const objects = readers.get(gitDir) ?? objectReader(gitDir);
      readers.set(gitDir, objects);
      return snapshotOf(gitDir, objects, await fetching);
    },
  };
}

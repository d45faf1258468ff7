import { join } from 'node:path';
import type { BranchPublisher, Push } from '../../ports/publisher.ts';
import type { GitAuthorization, Repository } from '../../ports/repository.ts';
import type { Author } from '../../ports/staging.ts';
import { GitError, git, parseRefs } from './git.ts';

const TIMEOUT_MS = 600_000;
// Beavers keeps its own files private, but what it adds to a person's repository should look like the rest.
const LOCAL_RECEIVER = '--receive-pack=umask 022 && git receive-pack';
/** After a 401 git looks for a password, and has nobody to ask. */
const TURNED_AWAY = /could not read Username|Authentication failed|returned error: 401/;
const UNSIGNED = /verified signatures|unverified commit|must be signed/i;

const turnedAway = (error: unknown) => error instanceof GitError && TURNED_AWAY.test(error.message);

const follows = async (cwd: string, commit: string, ancestor: string) =>
  (await git(['rev-list', '--max-count=1', `${commit}..${ancestor}`, '--'], { cwd })) === '';

function refusal({ repository, branch, start, addsToBranch }: Push, tip: string | undefined, error: GitError): Error {
  const place = `${branch} in ${repository.name}`;
  if (addsToBranch && !tip) return new Error(`${place} was deleted meanwhile. Restore it, or ask for a new change.`);
  if (addsToBranch && tip !== start) {
    return new Error(`Someone pushed to ${place} meanwhile, and their work is kept. Ask again, to build on it.`);
  }
  if (!addsToBranch && tip) return new Error(`${place} already exists, and is left as it is. Ask again.`);
  if (!UNSIGNED.test(error.message)) return error;
  return new Error(
    `The rules of ${place} take only commits with verified signatures. Set BEAVERS_SIGNING_KEY to an SSH private key, and add its public key as a signing key to the account that Beavers pushes as.`,
  );
}

export function gitBranchPublisher(
  stages: string,
  authorize: GitAuthorization,
  author?: (repo: string) => Promise<Author | undefined>,
): BranchPublisher {
  /** Runs `git <command> -- <address> <refspec>`. */
  async function reach(repository: Repository, cwd: string, command: string[], refspec: string, changesCi = false) {
    const options = { cwd, timeoutMs: TIMEOUT_MS };
    if (repository.kind === 'folder') {
      return git([...command, '--', repository.path, refspec], { ...options, userConfig: true });
    }
    const run = (authorization: string) =>
      git([...command, '--', repository.cloneUrl, refspec], { ...options, authorization });
    const first = await authorize(repository.name, { changesCi });
    return run(first)
      .catch(async (error: unknown) => {
        const second = turnedAway(error) ? await authorize(repository.name, { changesCi, rejected: first }) : first;
        if (second === first) throw error;
        return run(second);
      })
      .catch((error: unknown) => {
        if (!turnedAway(error)) throw error;
        throw new Error(
          `The git server of ${repository.name} rejected the token, which may have expired or been revoked. Set a new GITHUB_TOKEN, or check the GitHub App's installation.`,
        );
      });
  }

  async function readBack(repository: Repository, branch: string) {
    const ref = `refs/heads/${branch}`;
    return parseRefs(await reach(repository, stages, ['ls-remote', '--heads'], ref)).get(ref);
  }

  async function isPublished({ repository, stage, branch, commit, start }: Push, tip: string | undefined) {
    if (tip === commit) return true;
    if (!tip || tip === start) return false;
    const cwd = join(stages, stage);
    await reach(repository, cwd, ['fetch', '--quiet', '--no-tags', '--no-auto-gc'], `refs/heads/${branch}`);
    return follows(cwd, 'FETCH_HEAD', commit);
  }

  return {
    author: async (repository) => (repository.kind === 'hosted' ? author?.(repository.name) : undefined),

    async push(change) {
      const { repository, branch, commit, start } = change;
      const cwd = join(stages, change.stage);
      if (!(await follows(cwd, commit, start))) {
        throw new Error(`${commit} does not follow ${start}, and Beavers never force-pushes. Ask again.`);
      }
      const ref = `refs/heads/${branch}`;
      // After the check above a lease forces nothing. It refuses a branch that was deleted or wound back, as no plain push does.
      const lease = `--force-with-lease=${ref}:${change.addsToBranch ? start : ''}`;
      const flags = ['--quiet', '--no-signed', lease, ...(repository.kind === 'folder' ? [LOCAL_RECEIVER] : [])];
      try {
        await reach(repository, cwd, ['push', ...flags], `${commit}:${ref}`, change.changesCi);
      } catch (error) {
        if (!(error instanceof GitError) || !/\[(remote )?rejected\]/.test(error.message)) throw error;
        const tip = await readBack(repository, branch);
        if (!(await isPublished(change, tip))) throw refusal(change, tip, error);
      }
      return commit;
    },

    find: async (change) =>
      (await isPublished(change, await readBack(change.repository, change.branch))) ? change.commit : undefined,

    readBack,
  };
}

import { join } from 'node:path';
import type { Push } from '../../ports/publisher.ts';
import type { GitAuthorization, Repository } from '../../ports/repository.ts';
import { GitError, git, parseRefs } from './git.ts';

const TIMEOUT_MS = 600_000;
/** After a 401 git looks for a password, and has nobody to ask. */
const TURNED_AWAY = /could not read Username|Authentication failed|returned error: 401/;

const turnedAway = (error: unknown) => error instanceof GitError && TURNED_AWAY.test(error.message);

/** Throws what happened, unless the branch's tip is where the change expects it. */
export function expectTip({ repository, branch, start, addsToBranch }: Push, tip: string | undefined): void {
  if (tip === (addsToBranch ? start : undefined)) return;
  const place = `${branch} in ${repository.name}`;
  if (!addsToBranch) throw new Error(`${place} already exists, and is left as it is. Ask again.`);
  if (!tip) throw new Error(`${place} was deleted meanwhile. Restore it, or ask for a new change.`);
  throw new Error(`Someone pushed to ${place} meanwhile, and their work is kept. Ask again, to build on it.`);
}

/** Talks to a repository itself, never to its mirror. */
export function remoteBranches(stages: string, authorize: GitAuthorization) {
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

  /** Brings the branch into the stage and names its tip there, unless it is absent or still at `start`. */
  async function fetchMoved({ repository, stage, branch, start }: Push): Promise<string | undefined> {
    const tip = await readBack(repository, branch);
    if (!tip || tip === start) return undefined;
    const cwd = join(stages, stage);
    await reach(repository, cwd, ['fetch', '--quiet', '--no-tags', '--no-auto-gc'], `refs/heads/${branch}`);
    return (await git(['rev-parse', 'FETCH_HEAD'], { cwd })).trim();
  }

  return { reach, readBack, fetchMoved };
}

import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gitMirrors } from '../../adapters/git/mirrors.ts';
import { gitBranchPublisher, gitStagedChanges, gitStaging } from '../../adapters/git/writing.ts';
import { connectGitHubPublisher } from '../../adapters/github/publishing.ts';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import type { GitHubSettings } from '../../adapters/github/settings.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import type { Push } from '../../ports/publisher.ts';
import type { Author } from '../../ports/staging.ts';
import { git, REPO, startWorld } from './world.ts';

export async function commitIn(checkout: string, files: Record<string, string | Buffer>, message = 'Change files') {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(checkout, name)), { recursive: true });
    await writeFile(join(checkout, name), content);
  }
  await git(checkout, ['add', '--all']);
  await git(checkout, ['commit', '-m', message]);
  return git(checkout, ['rev-parse', 'HEAD']);
}

/** The real adapters, joined as the host joins them, with `checkout` in the place of a coder's. */
export async function joinAdapters(
  { folder, checkout }: { folder: string; checkout: string },
  settings: GitHubSettings,
  signingKey?: string,
) {
  const [stages, mirrors] = [join(folder, 'changes'), join(folder, 'mirrors')];
  await mkdir(stages, { recursive: true });
  const reader = connectGitHubReader(settings);
  const publisher = connectGitHubPublisher(settings);
  const repository = await reader.host.describe(REPO);
  const code = gitMirrors(mirrors, sqliteLocks(join(folder, 'locks')), reader.gitAuthorization);
  const staging = gitStaging(stages, mirrors, signingKey);
  const overGit = gitBranchPublisher(stages, publisher.gitAuthorization, publisher.author);
  const branches = publisher.signedBranches?.(overGit, gitStagedChanges(stages, publisher.gitAuthorization)) ?? overGit;

  /** Stages and restamps what the checkout has after `start`. */
  async function stage(start: string, wanted: Partial<Push> & { coAuthor?: Author } = {}): Promise<Push> {
    const name = `${crypto.randomUUID()}/api`;
    await code.open(repository);
    await staging.create(name, repository);
    const { HEAD: head = '' } = await staging.takeIn(name, async (file) => {
      await git(checkout, ['bundle', 'create', file, `${start}..HEAD`]);
    });
    const { coAuthor, ...push } = wanted;
    const { id } = await staging.restamp(name, { start, head, author: await overGit.author(repository), coAuthor });
    const defaults = { branch: 'beavers/change', addsToBranch: false, changesCi: false };
    return { repository, stage: name, commit: id, start, ...defaults, ...push };
  }

  return { ...publisher, ...reader, repository, code, staging, stages, overGit, branches, stage };
}

/** A world whose checkout is one commit ahead of `fix`. */
export async function startPublishing(kind: 'token' | 'app') {
  const world = await startWorld();
  const adapters = await joinAdapters(world, world.settings(kind));
  const inHost = (...args: string[]) => git(world.gitDir, args);
  const treeOf = (commit: string) => inHost('rev-parse', `${commit}^{tree}`);
  /** As a person would, straight on the host. */
  async function pushOnto(branch: string) {
    const commit = await inHost('commit-tree', '-p', branch, '-m', 'Mine', `${branch}^{tree}`);
    await inHost('update-ref', `refs/heads/${branch}`, commit);
    return commit;
  }
  await world.commit({ 'more.md': 'more\n' });
  return { ...world, ...adapters, hosted: world.repository, inHost, treeOf, pushOnto };
}

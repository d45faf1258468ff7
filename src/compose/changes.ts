import { join } from 'node:path';
import type { Coder } from '../../ports/coder.ts';
import type { Model } from '../../ports/model.ts';
import type { Sandboxes } from '../../ports/sandbox.ts';
import type { Shelf } from '../../ports/shelf.ts';
import type { Config } from '../config.ts';
import { settingsFinder, toolchainFolders } from '../repository-settings.ts';
import { clock } from './home.ts';
import { composeReading, learning, noGitHub, type Reading, repositoriesHere } from './reading.ts';
import { composeShared } from './storage.ts';

export async function composeSandboxes(config: Config, { list, locks }: Reading): Promise<Sandboxes> {
  const { home, policy } = config;
  const { hosts, readable, memory_mb: memoryMb, processes, disk_mb: diskMb } = policy.sandbox;
  const { sources, credentials } = config.registries();
  const shared = { home, hosts, sources, limits: { memoryMb, processes, diskMb } };
  const e2b = config.e2b();
  if (e2b) return (await import('../../adapters/e2b/index.ts')).e2bSandboxes({ ...shared, ...e2b, locks });
  return (await import('../../adapters/local-sandbox/index.ts')).localSandboxes({
    ...shared,
    credentials,
    hidden: [...list.folders.map(({ path }) => path), config.signingKey() ?? []].flat(),
    readable: [...readable, ...toolchainFolders(policy.repos)],
  });
}

export async function composeCoder(config: Config, reading: Reading, { cost }: Model): Promise<Coder | undefined> {
  const { locks, redactor } = reading;
  const { coder, limits } = config.policy;
  const model = config.model('BEAVERS_CODER_MODEL');
  const onSecret = (secret: string) => redactor.learn(secret);
  const settings = { home: config.home, model, cost, locks, onSecret, maxTurns: limits.coder_turns };
  if (coder === 'codex')
    return (await import('../../adapters/codex/index.ts')).codexCoder(settings, await composeShared(config, reading));
  if (coder === 'claude-code') return (await import('../../adapters/claude-code/index.ts')).claudeCodeCoder(settings);
  return undefined;
}

export async function composeChanges(config: Config, reading: Reading, shelf?: Shelf) {
  const { redactor, githubSettings, code } = reading;
  const [git, github] = await Promise.all([
    import('../../adapters/git/writing.ts'),
    githubSettings &&
      import('../../adapters/github/publishing.ts').then((module) => module.connectGitHubPublisher(githubSettings)),
  ]);
  const [stages, signingKey] = [join(config.home, 'changes'), config.signingKey()];
  if (signingKey) await git.checkSigningKey(signingKey);
  const staging = git.gitStaging(stages, join(config.home, 'mirrors'), signingKey);
  const authorize = learning(redactor, github?.gitAuthorization);
  const overGit = git.gitBranchPublisher(stages, authorize, github?.author);
  const branches = github?.signedBranches?.(overGit, git.gitStagedChanges(stages, authorize)) ?? overGit;
  const stored = shelf ? git.sharedStages(stages, { staging, branches }, shelf, code) : { staging, branches };
  const pages = { open: noGitHub, find: noGitHub, readBack: noGitHub, editBody: noGitHub, comment: noGitHub };
  const pulls = { ...pages, signature: noGitHub, setDraft: noGitHub, assign: noGitHub, review: noGitHub };
  return {
    staging: stored.staging,
    publisher: {
      branches: stored.branches,
      pullRequests: github?.pullRequests ?? pulls,
      issues: github?.issues ?? pages,
    },
  };
}

/** For `name`, which is listed or is a folder. It needs no model and no Slack. */
export async function composeRehearsal(config: Config, name: string) {
  const isFolder = /^[./]/.test(name) || !config.listsRepositories;
  const reading = await composeReading(config, await repositoriesHere(config, isFolder ? name : undefined));
  const { catalog, list } = reading;
  const repository = await catalog.describe(catalog.nameOf(isFolder ? (list.folders[0]?.name ?? name) : name));
  const [sandboxes, { staging }] = await Promise.all([
    composeSandboxes(config, reading),
    composeChanges(config, reading),
  ]);
  const { repos, limits } = config.policy;
  return {
    ...reading,
    repository,
    sandboxes,
    staging,
    clock,
    settingsFor: settingsFinder(repos),
    ceilingMs: limits.change_minutes * 60_000,
  };
}

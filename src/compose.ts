import { chmodSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { enclosingRepository, gitFolderOf } from '../adapters/git/folder.ts';
import { gitMirrors } from '../adapters/git/mirrors.ts';
import { sqliteLocks } from '../adapters/sql/locks.ts';
import type { Chat } from '../ports/chat.ts';
import type { ChatContext } from '../ports/chat-context.ts';
import type { Coder } from '../ports/coder.ts';
import type { Model } from '../ports/model.ts';
import type { GitAuthorization } from '../ports/repository.ts';
import type { Sandboxes } from '../ports/sandbox.ts';
import type { Trigger } from '../ports/trigger.ts';
import type { Config } from './config.ts';
import { plainText } from './conversation/message.ts';
import { consoleLog } from './log.ts';
import { packageFile } from './package-files.ts';
import { Catalog, type RepositoryList } from './reading/catalog.ts';
import { settingsFinder, toolchainFolders } from './repository-settings.ts';
import { Redactor } from './secrets/redactor.ts';
import { demandListed, demandPassing, demandServiceSettings } from './startup.ts';

// The only place where adapters are constructed. Heavy ones are imported when a command first needs them.

type Reading = Awaited<ReturnType<typeof composeReading>>;
type Storage = Awaited<ReturnType<typeof composeStorage>>;

const clock = { now: () => Date.now() };
const noGitHub = () => Promise.reject(new Error('BEAVERS_REPOS lists no GitHub repository.'));

/** Git's header holds the token in another encoding, which the redactor must know too. */
const learning =
  (redactor: Redactor, authorize: GitAuthorization = noGitHub): GitAuthorization =>
  async (repo, need) => {
    const header = await authorize(repo, need);
    redactor.learn(header.split(' ').at(-1) ?? '');
    return header;
  };

/** The repository that holds `folder`; else what `BEAVERS_REPOS` lists; else the one that the command was run in. */
export async function repositoriesHere(config: Config, folder?: string): Promise<RepositoryList> {
  if (!folder && config.listsRepositories) return config.repositories();
  const path = existsSync(folder ?? '.') ? await enclosingRepository(folder ?? '.') : undefined;
  if (path) return { hosted: [], folders: [{ kind: 'folder', name: basename(path), path }] };
  throw new Error(
    folder
      ? `--repo ${folder} is not a folder in a git repository. Give the path of a clone.`
      : 'This is not a git folder, and BEAVERS_REPOS is not set. Run this in a clone, or set BEAVERS_REPOS.',
  );
}

export async function composeReading(config: Config, list: RepositoryList) {
  try {
    mkdirSync(config.home, { recursive: true, mode: 0o700 });
    chmodSync(config.home, 0o700);
  } catch (error) {
    throw new Error(
      `Cannot use ${config.home} (${(error as NodeJS.ErrnoException).code}). Set BEAVERS_HOME to a folder of your own.`,
    );
  }
  const redactor = new Redactor();
  for (const secret of config.secrets) redactor.learn(secret);
  const githubSettings =
    list.hosted.length > 0 ? { ...config.github(), onSecret: (token: string) => redactor.learn(token) } : undefined;
  const github = githubSettings && (await import('../adapters/github/reading.ts')).connectGitHubReader(githubSettings);
  const locks = sqliteLocks(join(config.home, 'locks'));
  return {
    ...{ list, redactor, locks, github, githubSettings },
    log: consoleLog(redactor),
    forge: github?.forge,
    catalog: new Catalog(list, github?.host ?? { describe: noGitHub, list: noGitHub }),
    code: gitMirrors(join(config.home, 'mirrors'), locks, learning(redactor, github?.gitAuthorization)),
  };
}

async function composeStorage(config: Config, { log }: Reading, origin: Trigger['origin']) {
  const { openSqlite, sqlEffects, sqlPullRequestLog, sqlQueue, sqlRunStore } = await import('../adapters/sql/index.ts');
  const db = openSqlite(join(config.home, 'beavers.db'));
  // A terminal's requests end with it, and must never be picked up by a server that shares the home.
  const queue = sqlQueue(origin === 'terminal' ? openSqlite(':memory:') : db, clock, log);
  return {
    origin,
    queue,
    runs: sqlRunStore(db),
    effects: sqlEffects(db, clock),
    pullRequestLog: sqlPullRequestLog(db),
  };
}

async function composeModels(config: Config) {
  const { connectModel } = await import('../adapters/models/index.ts');
  const front = await connectModel(config.model('BEAVERS_MODEL'));
  const other = async (settings: ReturnType<Config['model']>) =>
    settings.name === front.name ? front : connectModel(settings);
  return {
    front,
    coder: await other(config.model('BEAVERS_CODER_MODEL')),
    curator: await other(config.model('BEAVERS_CURATOR_MODEL')),
  };
}

async function composeSandboxes(config: Config, { list, locks }: Reading): Promise<Sandboxes> {
  const { home, policy } = config;
  const { hosts, readable, memory_mb: memoryMb, processes, disk_mb: diskMb } = policy.sandbox;
  const { sources, credentials } = config.registries();
  const shared = { home, hosts, sources, limits: { memoryMb, processes, diskMb } };
  const e2b = config.e2b();
  if (e2b) return (await import('../adapters/e2b/index.ts')).e2bSandboxes({ ...shared, ...e2b, locks });
  return (await import('../adapters/local-sandbox/index.ts')).localSandboxes({
    ...shared,
    credentials,
    hidden: [...list.folders.map(({ path }) => path), config.signingKey() ?? []].flat(),
    readable: [...readable, ...toolchainFolders(policy.repos)],
  });
}

async function composeCoder(config: Config, { locks, redactor }: Reading, { cost }: Model): Promise<Coder | undefined> {
  const { coder, limits } = config.policy;
  const model = config.model('BEAVERS_CODER_MODEL');
  const onSecret = (secret: string) => redactor.learn(secret);
  const settings = { home: config.home, model, cost, locks, onSecret, maxTurns: limits.coder_turns };
  if (coder === 'codex') return (await import('../adapters/codex/index.ts')).codexCoder(settings);
  if (coder === 'claude-code') return (await import('../adapters/claude-code/index.ts')).claudeCodeCoder(settings);
  return undefined;
}

async function composeChanges(config: Config, { redactor, githubSettings }: Reading) {
  const [git, github] = await Promise.all([
    import('../adapters/git/writing.ts'),
    githubSettings &&
      import('../adapters/github/publishing.ts').then((module) => module.connectGitHubPublisher(githubSettings)),
  ]);
  const [stages, signingKey] = [join(config.home, 'changes'), config.signingKey()];
  if (signingKey) await git.checkSigningKey(signingKey);
  const staging = git.gitStaging(stages, join(config.home, 'mirrors'), signingKey);
  const authorize = learning(redactor, github?.gitAuthorization);
  const overGit = git.gitBranchPublisher(stages, authorize, github?.author);
  const branches = github?.signedBranches?.(overGit, git.gitStagedChanges(stages, authorize)) ?? overGit;
  const pages = { open: noGitHub, find: noGitHub, readBack: noGitHub, editBody: noGitHub };
  const pulls = { ...pages, signature: noGitHub, setDraft: noGitHub, assign: noGitHub, comment: noGitHub };
  return {
    staging,
    publisher: { branches, pullRequests: github?.pullRequests ?? pulls, issues: github?.issues ?? pages },
  };
}

async function composeTeammate(
  config: Config,
  reading: Reading,
  storage: Storage,
  { chat, context }: { chat: Chat; context: ChatContext },
  approvers: string[],
) {
  const [models, sandboxes, changes, { assembleTeammate }, { openNoteStore }] = await Promise.all([
    composeModels(config),
    composeSandboxes(config, reading),
    composeChanges(config, reading),
    import('./teammate.ts'),
    import('../adapters/git/writing.ts'),
  ]);
  const surfaces: [string, ...string[]] = storage.origin === 'slack' ? ['slack'] : ['terminal', 'slack'];
  const memory = { folder: join(config.home, 'memory'), starter: packageFile('memory'), locks: reading.locks };
  const teammate = assembleTeammate({
    ...{ ...reading, ...storage, ...changes, chat, context, models, sandboxes, clock, approvers },
    policy: config.policy,
    concurrency: config.concurrency(),
    coder: await composeCoder(config, reading, models.coder),
    notes: await openNoteStore({ ...memory, surfaces }),
  });
  return { teammate, models };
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

export async function composeTerminal(config: Config, list: RepositoryList) {
  config.model('BEAVERS_MODEL');
  await Promise.all(list.folders.map(({ path }) => gitFolderOf(path)));
  const reading = await composeReading(config, list);
  const terminal = (await import('../adapters/terminal/index.ts')).openTerminal(plainText);
  const storage = await composeStorage(config, reading, 'terminal');
  const { teammate } = await composeTeammate(config, reading, storage, terminal, [terminal.user]);
  await teammate.start();
  return { teammate, terminal, repositories: reading.catalog.entries };
}

/** Resolves once Slack is being served. Rejects, naming the setting, when it cannot be. */
export async function composeService(config: Config) {
  demandServiceSettings(config);
  const reading = await composeReading(config, config.repositories());
  const { list, log, catalog } = reading;
  demandListed(config, catalog);
  const release = reading.locks.take('serve');
  if (!release)
    throw new Error(`Another Beavers is serving from ${config.home}. Stop it, or give this one its own BEAVERS_HOME.`);

  const storage = await composeStorage(config, reading, 'slack');
  const [{ connectSlack }, { serveHealth }] = await Promise.all([
    import('../adapters/slack/index.ts'),
    import('../adapters/http/health.ts'),
  ]);
  const tokens = { botToken: config.slackToken('SLACK_BOT_TOKEN'), appToken: config.slackToken('SLACK_APP_TOKEN') };
  const scopes: string[] = JSON.parse(readFileSync(packageFile('slack-manifest.json'), 'utf8')).oauth_config.scopes.bot;
  const slack = await connectSlack(
    { ...tokens, apiUrl: config.slackUrl(), owner: config.owner() },
    { scopes, effects: storage.effects, log, cacheFolder: join(config.home, 'files') },
  );
  const { teammate, models } = await composeTeammate(config, reading, storage, slack, [
    config.owner(),
    ...config.policy.approvers.filter((id) => id !== 'everyone'),
  ]);

  const usesLogin = config.policy.coder === 'codex' && !config.model('BEAVERS_CODER_MODEL').apiKey;
  const keyed = new Set([models.front, models.curator, usesLogin ? models.front : models.coder]);
  const folders = list.folders.map(({ path }) => gitFolderOf(path).then(() => {}));
  await demandPassing(
    [reading.github?.check(list.hosted), ...[...keyed].map((model) => model.check()), ...folders],
    log,
  );

  const health = await serveHealth(config.port(), async () => ({
    ...slack.socket(),
    queued: await storage.queue.depth(),
  }));
  await teammate.inbox.recover('slack');
  await teammate.start();
  await slack.listen(teammate.inbox);

  return {
    log,
    healthUrl: health.url,
    events: teammate.events,
    async stop(): Promise<void> {
      await slack.stop();
      await teammate.stop();
      health.close();
      release();
    },
  };
}

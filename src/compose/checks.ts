import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { gitFolderOf } from '../../adapters/git/folder.ts';
import type { HostedRepository } from '../../ports/repository.ts';
import type { Config } from '../config.ts';
import type { ModelSetting } from '../model-settings.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { attempt, type Finding, failed, findingOf, ok, skipped, warning } from '../setup/finding.ts';
import { checkIsolation } from '../setup/isolation.ts';
import { slackScopes } from '../setup/slack-app.ts';
import { dayCapReached } from '../spend/caps.ts';
import { counted, messageOf } from '../text.ts';
import { composeHome } from './home.ts';

// What `init` and `doctor` ask of the real adapters. Nothing here writes to Slack or GitHub.

const MOST_PER_OWNER = 50;
const AT_ONCE = 8;
const MODEL_TIMEOUT_MS = 60_000;

async function slack(config: Config, token: Parameters<Config['slackToken']>[0]) {
  const { slackChecks } = await import('../../adapters/slack/identity.ts');
  return slackChecks(config.slackToken(token), config.slackUrl());
}

export async function checkSlackBot(config: Config): Promise<Finding> {
  const name = 'Slack bot token';
  const bot = await (await slack(config, 'SLACK_BOT_TOKEN')).bot(slackScopes());
  if (bot.status !== 'ok') return findingOf(name, bot);
  if (bot.lack) return (bot.lack.essential ? failed : warning)(name, bot.lack.message);
  return ok(name, `@${bot.user} in ${bot.team}, with every scope.`);
}

export async function checkSlackApp(config: Config): Promise<Finding> {
  return findingOf('Slack app token', await (await slack(config, 'SLACK_APP_TOKEN')).app(), 'It may open a socket.');
}

export async function checkPeople(config: Config, name: string, setting: string, ids: string[]): Promise<Finding[]> {
  const { person } = await slack(config, 'SLACK_BOT_TOKEN');
  const people = await pLimit(AT_ONCE).map(ids, (id) => person(setting, id));
  const faults = people.flatMap((one) => (one.status === 'ok' ? [] : findingOf(name, one)));
  return faults.length > 0 ? faults : [ok(name, people.map((one) => ('name' in one ? one.name : '')).join(', '))];
}

const githubSettings = (config: Config, redactor: Redactor) => ({
  ...config.github(),
  onSecret: (token: string) => redactor.learn(token),
});

export async function checkGitHub(config: Config, redactor: Redactor): Promise<Finding> {
  const settings = githubSettings(config, redactor);
  const { checkCredential } = await import('../../adapters/github/setting-check.ts');
  const accepted = settings.auth.kind === 'app' ? "It accepts the App's key." : 'It accepts the token.';
  return findingOf('GitHub', await checkCredential(settings), accepted);
}

async function checkHosted(config: Config, redactor: Redactor, entries: string[]): Promise<Finding[]> {
  const settings = githubSettings(config, redactor);
  const [{ connectGitHubReader }, { obstacleToPublishing }] = await Promise.all([
    import('../../adapters/github/reading.ts'),
    import('../../adapters/github/setting-check.ts'),
  ]);
  const { host, check, gitAuthorization } = connectGitHubReader(settings);
  const slot = pLimit(AT_ONCE);
  const publishes = settings.auth.kind === 'app' ? 'It can be read and published to.' : 'It can be read and pushed to.';

  const access = (repository: HostedRepository) =>
    attempt(repository.name, async () => {
      const obstacle = await slot(() => obstacleToPublishing(settings, gitAuthorization, repository));
      if (!obstacle) return ok(repository.name, publishes);
      return warning(repository.name, `It can be read, but publishing would fail: ${obstacle}`);
    });

  async function checkEntry(entry: string): Promise<Finding[]> {
    const found = await check([entry]);
    if (found.status !== 'ok') return [findingOf(entry, found)];
    const repositories = entry.endsWith('/*') ? await host.list(entry.slice(0, -2)) : [await host.describe(entry)];
    const findings = (await Promise.all(repositories.slice(0, MOST_PER_OWNER).map(access))).flat();
    const more = repositories.length - MOST_PER_OWNER;
    return more > 0 ? [...findings, skipped(entry, `${more} more were listed, and not tried.`)] : findings;
  }
  return (await Promise.all(entries.map((entry) => attempt(entry, () => checkEntry(entry))))).flat();
}

export async function checkRepositories(config: Config, redactor: Redactor): Promise<Finding[]> {
  const { hosted, folders } = config.repositories();
  const findings = await Promise.all([
    hosted.length > 0 ? attempt(hosted.join(', '), () => checkHosted(config, redactor, hosted)) : [],
    ...folders.map(({ name, path }) =>
      attempt(name, () =>
        gitFolderOf(path).then(() => ok(name, `${path} can be read. A change becomes a local branch.`)),
      ),
    ),
  ]);
  return findings.flat().map((finding) => ({ ...finding, name: `Repository ${finding.name}` }));
}

/** By a real call of a few tokens: nothing less shows an account without credit, or an address with a wrong path. */
export async function checkModelAnswers(config: Config, name: string, setting: ModelSetting): Promise<Finding> {
  const settings = config.model(setting);
  const [{ connectModel }, { takeTurn }] = await Promise.all([
    import('../../adapters/models/index.ts'),
    import('../agent/turn.ts'),
  ]);
  const model = await connectModel(settings);
  const known = await model.check();
  if (known.status !== 'ok') return findingOf(name, known);
  const signal = AbortSignal.timeout(MODEL_TIMEOUT_MS);
  try {
    await takeTurn({
      ...{ model, signal, tools: [], mayCallTools: false, onText() {} },
      instructions: 'This is a check of the connection.',
      messages: [{ role: 'user', content: 'Reply with the word OK.' }],
    });
    return ok(name, `${model.name} answered.`);
  } catch (error) {
    const late = {
      message: `${model.name} did not answer in a minute. Try again, or change ${settings.setting}.`,
      retryable: true,
    };
    const { message, retryable } = signal.aborted ? late : model.explain(error);
    return findingOf(name, { status: retryable ? 'unreachable' : 'wrong', message });
  }
}

/** So that a fault in the list of repositories does not hide another finding. */
const readingNothing = async (config: Config) =>
  (await import('./reading.ts')).composeReading(config, { hosted: [], folders: [] });

/** Installs Codex or Claude Code if need be, as the first change would. */
export async function checkCoder(config: Config): Promise<Finding[]> {
  if (config.policy.coder === 'built-in') return [];
  const [{ composeCoder }, { connectModel }] = await Promise.all([
    import('./changes.ts'),
    import('../../adapters/models/index.ts'),
  ]);
  const model = await connectModel(config.model('BEAVERS_CODER_MODEL'));
  await (await composeCoder(config, await readingNothing(config), model))?.prepare();
  return [ok('Coder', `${config.policy.coder} is installed, and will use ${model.name}.`)];
}

export async function checkSandbox(config: Config): Promise<Finding> {
  const [{ composeSandboxes }, reading, { openTripwire }] = await Promise.all([
    import('./changes.ts'),
    readingNothing(config),
    import('../../adapters/http/tripwire.ts'),
  ]);
  const kind = config.e2b() ? 'An E2B sandbox' : 'A local sandbox';
  const tripwire = await openTripwire();
  const sandboxes = () => composeSandboxes(config, reading);
  return checkIsolation({ home: config.home, kind, sandboxes, tripwire }).finally(tripwire.close);
}

export async function checkDatabase(config: Config): Promise<Finding[]> {
  const kind = config.databaseUrl() ? 'PostgreSQL' : 'SQLite';
  const { composeStorage } = await import('./storage.ts');
  const { db, ledger, clock } = await composeStorage(config, composeHome(config), 'terminal').catch((error) => {
    const damaged = /not a database|malformed/.test(messageOf(error));
    throw damaged
      ? new Error(`${messageOf(error)}. Restore it from a backup, or move it away to start afresh.`)
      : error;
  });
  const key = `doctor:${randomUUID()}`;
  await ledger.set(key, true);
  await ledger.set(key, undefined);
  const { REALLY_CAME } = await import('../../adapters/sql/run-store.ts');
  const { runs } = await db
    .selectFrom('runs')
    .where(REALLY_CAME)
    .select(db.fn.countAll().as('runs'))
    .executeTakeFirstOrThrow();
  const { sqlSpend } = await import('../../adapters/sql/spend.ts');
  // The check of a model is outside the caps, so it would not show why nobody gets an answer.
  const capped = await dayCapReached({ store: sqlSpend(db, clock), budget: config.policy.budget, clock });
  return [
    ok('Database', `${kind} can be read and written, and holds ${counted(Number(runs), 'run')}.`),
    ...(capped ? [warning('Spend', capped)] : []),
  ];
}

export async function checkSigning(config: Config): Promise<Finding[]> {
  const key = config.signingKey();
  if (!key) return [];
  await (await import('../../adapters/git/writing.ts')).checkSigningKey(key);
  return [ok('Signing key', `${key} can sign commits.`)];
}

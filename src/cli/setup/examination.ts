import { join } from 'node:path';
import {
  checkDatabase,
  checkGitHub,
  checkModelAnswers,
  checkPeople,
  checkRepositories,
  checkSandbox,
  checkSigning,
  checkSlackApp,
  checkSlackBot,
} from '../../compose/checks.ts';
import { checkOutsideServers } from '../../compose/outside-servers.ts';
import { type Config, demandAll } from '../../config.ts';
import { readPromptFiles } from '../../extensions/prompt-files.ts';
import { Catalog } from '../../reading/catalog.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import { checkDisk } from '../../setup/disk.ts';
import { attempt, type Check, type Finding, failed, isFailure, ok, skipped, warning } from '../../setup/finding.ts';
import { type HomeFiles, overridden } from '../../setup/home-files.ts';
import type { Variables } from '../../setup/variables.ts';
import { demandListed } from '../../startup.ts';

interface Parts {
  config: Config;
  files: HomeFiles;
  environment: Variables;
  redactor: Redactor;
}

const OTHER_MODELS = [
  ['Coder model', 'BEAVERS_CODER_MODEL'],
  ['Curator model', 'BEAVERS_CURATOR_MODEL'],
] as const;

async function settings({ config, files, environment }: Parts): Promise<Finding[]> {
  const name = 'Settings';
  const values = await attempt(name, () => {
    demandAll(
      () => config.concurrency(),
      () => config.address(),
      () => config.publicOrigin(),
      () => config.requiresVolume(),
      () => config.hookTokens(),
      () => config.modelHub(),
      () => readPromptFiles(join(config.home, 'prompts')),
      () => config.listsRepositories && demandListed(config, new Catalog(config.repositories())),
    );
    return [];
  });
  const findings = [
    ...files.faults.map((fault) => failed(name, `${fault}\nThe other checks go on as if that file were empty.`)),
    ...values,
    ...[...files.doubts, ...overridden(files.saved, environment)].map((doubt) => warning(name, doubt)),
  ];
  return findings.length > 0 ? findings : [ok(name, `Nothing is wrong in the environment or in ${config.home}.`)];
}

async function slack({ config }: Parts): Promise<Finding[]> {
  if (!config.servesSlack)
    return [skipped('Slack', 'Not set up. The terminal does without it. To add it: beavers init')];
  const tokens = await Promise.all([
    attempt('Slack bot token', () => checkSlackBot(config)),
    attempt('Slack app token', () => checkSlackApp(config)),
  ]);
  const canLookUp = !tokens[0].some(isFailure);
  const people = (name: string, setting: string, ids: () => string[]) =>
    attempt(name, async () => {
      if (ids().length === 0) return [];
      return canLookUp
        ? checkPeople(config, name, setting, ids())
        : skipped(name, 'Not looked up until the bot token works.');
    });
  const { approvers, access } = config.policy;
  const [owner, ...listed] = await Promise.all([
    people('Owner', 'BEAVERS_OWNER', () => [config.owner()]),
    people('Approvers', 'An entry of approvers in beavers.toml', () => approvers.filter((id) => id !== 'everyone')),
    people('People', 'An entry of access.people in beavers.toml', () => access.people),
  ]);
  // Someone who has left keeps nobody else from working.
  const others = listed.flat().map((one) => (isFailure(one) ? warning(one.name, one.detail) : one));
  return [...tokens.flat(), ...owner, ...others];
}

async function repositories({ config, redactor }: Parts): Promise<Finding[]> {
  if (config.listsRepositories || config.servesSlack) return checkRepositories(config, redactor);
  const unlisted = skipped('Repositories', 'Not set up. Without BEAVERS_REPOS, the terminal uses the current folder.');
  const hasGitHub = config.has('GITHUB_TOKEN') || config.has('GITHUB_APP_ID');
  return hasGitHub ? [await checkGitHub(config, redactor), unlisted] : [unlisted];
}

async function models({ config }: Parts): Promise<Finding[]> {
  const others = OTHER_MODELS.filter(([, setting]) => config.has(setting)).map(([name, setting]) =>
    attempt(name, () => {
      const usesLogin =
        setting === 'BEAVERS_CODER_MODEL' && config.policy.coder === 'codex' && !config.model(setting).apiKey;
      return usesLogin
        ? skipped(name, 'Codex uses its saved login, which is not tried.')
        : checkModelAnswers(config, name, setting);
    }),
  );
  const front = attempt('Model', () => checkModelAnswers(config, 'Model', 'BEAVERS_MODEL'));
  return (await Promise.all([front, ...others])).flat();
}

/** By name, in the order in which their findings are shown. None depends on another. */
export const examination = (parts: Parts): Record<string, Check> => ({
  Settings: () => settings(parts),
  Slack: () => slack(parts),
  Repositories: () => repositories(parts),
  'Signing key': () => checkSigning(parts.config),
  Model: () => models(parts),
  'MCP servers': () => checkOutsideServers(parts.config, parts.redactor),
  Disk: () => checkDisk(parts.config.home),
  Database: () => checkDatabase(parts.config),
  Sandbox: () => checkSandbox(parts.config),
});

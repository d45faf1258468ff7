import { existsSync, statSync } from 'node:fs';
import {
  checkGitHub,
  checkModelAnswers,
  checkPeople,
  checkRepositories,
  checkSlackApp,
  checkSlackBot,
} from '../../compose/checks.ts';
import type { Config } from '../../config.ts';
import { Redactor } from '../../secrets/redactor.ts';
import { attempt, type Finding, ok, redacted } from '../../setup/finding.ts';
import { readText, withHome } from '../../setup/home-files.ts';
import { approver, slackUserId } from '../../slack-ids.ts';
import type { Setting, Values } from './flags.ts';
import { itemsOf, type SavedSettings } from './saved-settings.ts';

/** Settings that are checked together. */
export interface Step {
  name: 'Slack bot token' | 'Slack app token' | 'GitHub' | 'Repositories' | 'Model' | 'Owner' | 'People' | 'Approvers';
  /** Given all that is known, the settings that matter here. Others in the environment are not copied. */
  uses(values: Values): Setting[];
  /** Those that must have a value. */
  needs(values: Values): Setting[];
  /** May put a value into the form in which it is saved. */
  check(config: Config, values: Values, redactor: Redactor): Promise<Finding | Finding[]>;
  forSlack?: true;
}

const LARGEST_KEY = 64 * 1024;
const just = (...settings: Setting[]) => ({ uses: () => settings, needs: () => settings.slice(0, 1) });
const isApp = (values: Values) => Boolean(values.GITHUB_APP_ID || values.GITHUB_APP_PRIVATE_KEY);
const githubCredential = (values: Values): Setting[] =>
  isApp(values) ? ['GITHUB_APP_ID', 'GITHUB_APP_PRIVATE_KEY'] : ['GITHUB_TOKEN'];
const listsOnlyFolders = ({ BEAVERS_REPOS: list }: Values) =>
  list?.split(',').every((entry) => existsSync(withHome(entry.trim())));

const isAnthropic = ({ BEAVERS_MODEL: model, ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENAI_BASE_URL }: Values) =>
  model ? /^(anthropic\/|claude)/i.test(model) : Boolean(ANTHROPIC_API_KEY) || !(OPENAI_API_KEY || OPENAI_BASE_URL);

function modelNeeds(values: Values): Setting[] {
  if (isAnthropic(values)) return ['ANTHROPIC_API_KEY'];
  if (values.OPENAI_BASE_URL) return values.OPENAI_API_KEY ? [] : ['BEAVERS_MODEL'];
  return /^(ollama|openai-compatible)\//i.test(values.BEAVERS_MODEL ?? '') ? ['OPENAI_BASE_URL'] : ['OPENAI_API_KEY'];
}

/** The key's text, given that or the path of its file. */
export function privateKeyIn(given: string): string {
  if (given.includes('-----')) return given;
  const file = withHome(given.replace(/^['"]|['"]$/g, ''));
  if (existsSync(file) && statSync(file).size < LARGEST_KEY) return readText(file).replaceAll('\r\n', '\n').trim();
  throw new Error(
    "There is no key file at the path given for GITHUB_APP_PRIVATE_KEY. Give the path of the App's .pem file.",
  );
}

function listStep(name: 'People' | 'Approvers', setting: Setting, whenEmpty: string): Step {
  const schema = name === 'Approvers' ? approver : slackUserId;
  return {
    name,
    forSlack: true,
    uses: () => [setting],
    needs: () => [],
    async check(config, values) {
      const given =
        name === 'People' && /^\s*everyone\s*$/i.test(values[setting] ?? '') ? [] : itemsOf(values[setting]);
      const { data: ids, error } = schema.array().safeParse(given);
      if (error) throw new Error(`Each entry of ${setting} ${error.issues[0]?.message}.`);
      if (setting in values) values[setting] = ids.join(',');
      if (ids.length === 0) return ok(name, whenEmpty);
      return ids.includes('everyone')
        ? ok(name, 'Everyone who may use it.')
        : checkPeople(config, name, `An entry of ${setting}`, ids);
    },
  };
}

export const STEPS: Step[] = [
  { name: 'Slack bot token', forSlack: true, ...just('SLACK_BOT_TOKEN', 'SLACK_API_URL'), check: checkSlackBot },
  { name: 'Slack app token', forSlack: true, ...just('SLACK_APP_TOKEN'), check: checkSlackApp },
  {
    name: 'GitHub',
    uses: (values) => [...githubCredential(values), 'GITHUB_API_URL'],
    needs: (values) => (listsOnlyFolders(values) && !isApp(values) ? [] : githubCredential(values)),
    check: async (config, values, redactor) =>
      values.GITHUB_TOKEN || isApp(values) ? checkGitHub(config, redactor) : ok('GitHub', 'None: local folders only.'),
  },
  {
    name: 'Repositories',
    ...just('BEAVERS_REPOS'),
    check(config, values, redactor) {
      // A folder is saved by its full path, since the server may start anywhere.
      const { hosted, folders } = config.repositories();
      if (folders.length > 0) values.BEAVERS_REPOS = [...hosted, ...folders.map(({ path }) => path)].join(',');
      return checkRepositories(config, redactor);
    },
  },
  {
    name: 'Model',
    uses: (values) =>
      isAnthropic(values)
        ? ['BEAVERS_MODEL', 'ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL']
        : ['BEAVERS_MODEL', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'],
    needs: modelNeeds,
    check: (config) => checkModelAnswers(config, 'Model', 'BEAVERS_MODEL'),
  },
  {
    name: 'Owner',
    forSlack: true,
    ...just('BEAVERS_OWNER'),
    check: (config) => checkPeople(config, 'Owner', 'BEAVERS_OWNER', [config.owner()]),
  },
  listStep('People', 'access.people', 'Every full member of the workspace.'),
  listStep('Approvers', 'approvers', 'The owner alone.'),
];

export const missingFrom = (step: Step, values: Values): Setting[] =>
  step.needs(values).filter((setting) => !values[setting]);

export const only = (values: Values, settings: Setting[]): Values =>
  Object.fromEntries(
    settings.flatMap((setting) => (values[setting] === undefined ? [] : [[setting, values[setting]]])),
  );

/** Checks `fresh` on top of `known`. Returns it as it should be saved, with what was found. */
export async function tryStep(step: Step, saved: SavedSettings, known: Values, fresh: Values) {
  const values = { ...known, ...fresh };
  const redactor = new Redactor();
  const findings = await attempt(step.name, () => {
    if (fresh.GITHUB_APP_PRIVATE_KEY) values.GITHUB_APP_PRIVATE_KEY = privateKeyIn(fresh.GITHUB_APP_PRIVATE_KEY);
    const config = saved.configWith(values);
    for (const secret of config.secrets) redactor.learn(secret);
    return step.check(config, values, redactor);
  });
  return { values: only(values, Object.keys(fresh) as Setting[]), findings: redacted(findings, redactor) };
}

/** What `init` starts from, whether it asks or not. */
export interface Plan {
  saved: SavedSettings;
  steps: Step[];
  /** From flags and the environment. */
  givenFor(step: Step): Values;
  /** Flags that no step checks, such as the key of a second provider. */
  spare: Values;
  inEnvironment: Values;
  force: boolean;
}

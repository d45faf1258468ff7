import type { SettingCheck } from '../ports/check.ts';
import type { Log } from '../ports/log.ts';
import { type Config, demandAll } from './config.ts';
import type { Catalog } from './reading/catalog.ts';
import { nearest } from './setup/nearest.ts';

/** What a server needs before it can start at all. */
export function demandServiceSettings(config: Config): void {
  demandAll(
    () => config.slackToken('SLACK_BOT_TOKEN'),
    () => config.slackToken('SLACK_APP_TOKEN'),
    () => config.owner(),
    () => config.repositories().hosted.length > 0 && config.github(),
    () => config.model('BEAVERS_MODEL'),
    () => [config.slackUrl(), config.concurrency(), config.address(), config.e2b()],
    () => config.hookTokens(),
    () => {
      if (!config.servesSlack) throw new Error('To be guided through these, run: beavers init');
    },
  );
}

/** A rule for a misspelt repository would silently never apply. */
export function demandListed(config: Config, catalog: Catalog): void {
  const { policy } = config;
  const named = [...Object.keys(policy.repos), ...Object.values(policy.channels).flatMap(({ repos }) => repos)];
  const unlisted = named.find((name) => !catalog.lists(name));
  if (!unlisted) return;
  const { hosted, folders } = config.repositories();
  const guess = nearest(unlisted, [...hosted, ...folders.map(({ name }) => name)]);
  const fix = guess?.close ? `Did you mean "${guess.name}"?` : 'Correct the name, or add it there.';
  throw new Error(`beavers.toml names "${unlisted}", which BEAVERS_REPOS does not list by that name. ${fix}`);
}

/** Rejects with every wrong setting. An outage is only logged. */
export async function demandPassing(
  pending: (Promise<SettingCheck> | Promise<void> | undefined)[],
  log: Log,
): Promise<void> {
  const checks = await Promise.all(pending);
  const messages = (status: string) =>
    checks.flatMap((check) => (check && check.status === status && 'message' in check ? [check.message] : []));
  if (messages('wrong').length > 0) throw new Error(messages('wrong').join('\n'));
  for (const message of messages('unreachable')) log.warn(message);
}

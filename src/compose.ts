import { join } from 'node:path';
import { gitFolderOf } from '../adapters/git/folder.ts';
import type { ReadWebhook } from '../ports/forge-events.ts';
import { composeApi } from './compose/api.ts';
import { composeDashboard, noteAddress } from './compose/dashboard.ts';
import { composeHealth } from './compose/health.ts';
import { composeReading } from './compose/reading.ts';
import { startRetention } from './compose/retention.ts';
import { composeStorage } from './compose/storage.ts';
import { composeTeammate } from './compose/teammate.ts';
import type { Config } from './config.ts';
import { plainText } from './conversation/message.ts';
import { exclusivelyAmong } from './in-order.ts';
import type { RepositoryList } from './reading/catalog.ts';
import { SERVED_ORIGINS } from './runs/states.ts';
import { slackScopes } from './setup/slack-app.ts';
import { demandListed, demandPassing, demandServiceSettings } from './startup.ts';
import { hookDoors } from './unattended/hooks.ts';

// Adapters are constructed here and in compose/, and nowhere else. Heavy ones are imported when first needed.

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
  const reading = await composeReading(config, config.repositories(), { serving: true });
  const { list, log, catalog } = reading;
  demandListed(config, catalog);
  const release = reading.locks.take('serve');
  if (!release)
    throw new Error(`Another Beavers is serving from ${config.home}. Stop it, or give this one its own BEAVERS_HOME.`);

  const storage = await composeStorage(config, reading, 'slack');
  const [{ connectSlack }, { serveHttp }] = await Promise.all([
    import('../adapters/slack/index.ts'),
    import('../adapters/http/server.ts'),
  ]);
  const tokens = { botToken: config.slackToken('SLACK_BOT_TOKEN'), appToken: config.slackToken('SLACK_APP_TOKEN') };
  const slack = await connectSlack(
    { ...tokens, apiUrl: config.slackUrl(), owner: config.owner() },
    {
      scopes: slackScopes(),
      effects: storage.effects,
      log,
      cacheFolder: join(config.home, 'files'),
      exclusively: exclusivelyAmong(storage.replicas),
      sharesEvents: config.databaseUrl() !== undefined,
      alertChannels: config.policy.unattended.alert_channels,
    },
  );
  const api = await composeApi({ config, reading, storage }, slack);
  const { teammate, models } = await composeTeammate(config, reading, storage, api.surface, [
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

  const readWebhook: ReadWebhook = async (delivery) =>
    (await import('../adapters/github/webhooks.ts')).readWebhook(config.webhookSecret())(delivery);
  const parts = { config, reading, storage, teammate };
  const hooks = hookDoors({ ...teammate.unattended, readWebhook, tokens: config.hookTokens() });
  const health = await composeHealth(parts, slack.socket);
  const doors = { health, dashboard: composeDashboard(parts, slack.chat), ...hooks, ...api.doors(teammate) };
  const http = await serveHttp(config.address(), doors, log);
  noteAddress(config, http.url);
  for (const origin of SERVED_ORIGINS) await teammate.inbox.recover(origin);
  await teammate.start();
  await slack.listen(teammate.inbox);
  const stopRetention = startRetention(parts);

  return {
    log,
    config,
    healthUrl: `${http.url}/healthz`,
    events: teammate.events,
    async stop(): Promise<void> {
      stopRetention();
      // Slack keeps nothing for an app that is away, so requests are stored for as long as the drain lasts.
      await teammate.stop();
      await slack.stop();
      await teammate.events.flush();
      http.close();
      release();
    },
  };
}

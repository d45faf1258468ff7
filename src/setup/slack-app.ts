import { readFileSync } from 'node:fs';
import { packageFile } from '../package-files.ts';

const manifest = () => JSON.parse(readFileSync(packageFile('slack-manifest.json'), 'utf8'));

export const slackScopes = (): string[] => manifest().oauth_config.scopes.bot;

/** Opens Slack's form for a new app, filled in. */
export const slackAppLink = (): string =>
  `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest()))}`;

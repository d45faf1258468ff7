import { readFileSync } from 'node:fs';
import { findPackageJSON } from 'node:module';
import { dirname, join } from 'node:path';
import { z } from 'zod';

/** What the installed app may call, and what it is told about. */
export interface Grants {
  scopes: string[];
  events: string[];
}

const manifestSchema = z.object({
  oauth_config: z.object({ scopes: z.object({ bot: z.array(z.string()) }) }),
  settings: z.object({ event_subscriptions: z.object({ bot_events: z.array(z.string()) }) }),
});

/** Reads the manifest that people install from, so a scope missing there fails here first. */
export function readManifest(): Grants {
  const packageFile = findPackageJSON(import.meta.url);
  if (!packageFile) throw new Error('The Slack stand-in cannot find the package that holds slack-manifest.json.');
  const source = readFileSync(join(dirname(packageFile), 'slack-manifest.json'), 'utf8');
  const manifest = manifestSchema.parse(JSON.parse(source));
  return { scopes: manifest.oauth_config.scopes.bot, events: manifest.settings.event_subscriptions.bot_events };
}

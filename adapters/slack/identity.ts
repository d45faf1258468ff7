import type { Log } from '../../ports/log.ts';
import { type Api, errorCode, type SlackSettings } from './api.ts';

export interface Identity {
  userId: string;
  botId: string;
  teamId: string;
  enterpriseId?: string;
  /** The workspace's address, with its closing slash. */
  url?: string;
}

export const isOurs = ({ user, bot_id }: { user?: string; bot_id?: string }, self: Identity): boolean =>
  user === self.userId || bot_id === self.botId;

const ESSENTIAL_SCOPES = ['app_mentions:read', 'chat:write', 'users:read'];
const REINSTALL = 'Update the app from slack-manifest.json, and reinstall it to the workspace.';

/** Learns who the bot is. Rejects, naming the setting, when Slack does not accept what it was given. */
export async function identify(api: Api, settings: SlackSettings, scopes: string[], log: Log): Promise<Identity> {
  const auth = await api((client) => client.auth.test()).catch((error: Error) => {
    const code = errorCode(error);
    throw new Error(
      code
        ? `Slack refused SLACK_BOT_TOKEN (${code}). Copy the Bot User OAuth Token from the app's OAuth & Permissions page.`
        : `Slack could not be reached (${error.message}). Check the network${settings.apiUrl ? ' and SLACK_API_URL' : ''}.`,
    );
  });

  const granted = auth.response_metadata?.scopes;
  const missing = granted ? scopes.filter((scope) => !granted.includes(scope)) : [];
  const lacking = `SLACK_BOT_TOKEN lacks the scopes ${missing.join(', ')}. ${REINSTALL}`;
  if (missing.some((scope) => ESSENTIAL_SCOPES.includes(scope))) throw new Error(lacking);
  if (missing.length > 0) log.warn(lacking);

  await api((client) => client.users.info({ user: settings.owner })).catch((error) => {
    if (errorCode(error) !== 'user_not_found') throw error;
    throw new Error(
      `BEAVERS_OWNER (${settings.owner}) is nobody in this workspace. Use "Copy member ID" on a Slack profile.`,
    );
  });
  const { user_id: userId = '', bot_id: botId = '', team_id: teamId = '', enterprise_id: enterpriseId, url } = auth;
  return { userId, botId, teamId, enterpriseId, url };
}

import type { SettingCheck } from '../../ports/check.ts';
import type { Log } from '../../ports/log.ts';
import { type Api, connectApi, errorCode, isRefusal, type SlackSettings } from './api.ts';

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
const COPY_ID = 'Use "Copy member ID" on a Slack profile.';
const AT_ONCE = { wait: false };

const botRefused = (code?: string) =>
  `Slack refused SLACK_BOT_TOKEN (${code}). Copy the Bot User OAuth Token from the app's OAuth & Permissions page.`;
const notReached = (error: Error, apiUrl?: string) =>
  `Slack could not be reached (${error.message}). Check the network${apiUrl ? ' and SLACK_API_URL' : ''}.`;
const nobody = (setting: string, id: string) => `${setting} (${id}) is nobody in this workspace. ${COPY_ID}`;

function lackOf(scopes: string[], granted = scopes) {
  const missing = scopes.filter((scope) => !granted.includes(scope));
  if (missing.length === 0) return undefined;
  const essential = missing.some((scope) => ESSENTIAL_SCOPES.includes(scope));
  return { essential, message: `SLACK_BOT_TOKEN lacks the scopes ${missing.join(', ')}. ${REINSTALL}` };
}

/** Learns who the bot is. Rejects, naming the setting, when Slack does not accept what it was given. */
export async function identify(api: Api, settings: SlackSettings, scopes: string[], log: Log): Promise<Identity> {
  const auth = await api((client) => client.auth.test()).catch((error: Error) => {
    const code = errorCode(error);
    throw new Error(code ? botRefused(code) : notReached(error, settings.apiUrl));
  });

  const lack = lackOf(scopes, auth.response_metadata?.scopes);
  if (lack?.essential) throw new Error(lack.message);
  if (lack) log.warn(lack.message);

  await api((client) => client.users.info({ user: settings.owner })).catch((error) => {
    throw errorCode(error) === 'user_not_found' ? new Error(nobody('BEAVERS_OWNER', settings.owner)) : error;
  });
  const { user_id: userId = '', bot_id: botId = '', team_id: teamId = '', enterprise_id: enterpriseId, url } = auth;
  return { userId, botId, teamId, enterpriseId, url };
}

/** Each check of one token on its own. None posts anything, or opens a socket that would take a server's events. */
export function slackChecks(token: string, apiUrl: string | undefined) {
  const api = connectApi({ botToken: token, appToken: token, owner: '', apiUrl }, { info() {}, warn() {} });
  const fault =
    (refused: (code?: string) => string) =>
    (error: Error): Exclude<SettingCheck, { status: 'ok' }> =>
      isRefusal(error)
        ? { status: 'wrong', message: refused(errorCode(error)) }
        : { status: 'unreachable', message: notReached(error, apiUrl) };

  return {
    bot: (scopes: string[]) =>
      api((client) => client.auth.test(), AT_ONCE).then(
        ({ user, team, response_metadata }) =>
          ({ status: 'ok', user, team, lack: lackOf(scopes, response_metadata?.scopes) }) as const,
        fault(botRefused),
      ),

    app: (): Promise<SettingCheck> =>
      api((client) => client.apps.connections.open(), AT_ONCE).then(
        () => ({ status: 'ok' }),
        fault(
          (code) =>
            `Slack refused SLACK_APP_TOKEN (${code}). On the app's Basic Information page, make an app-level token with the scope connections:write.`,
        ),
      ),

    person: (setting: string, id: string) =>
      api((client) => client.users.info({ user: id })).then(
        ({ user = {} }) => {
          const unfit = user.is_bot ? 'a bot' : user.deleted && 'deactivated';
          if (unfit)
            return { status: 'wrong', message: `${setting} (${id}) is ${unfit}. Name a person. ${COPY_ID}` } as const;
          return { status: 'ok', name: user.real_name || user.name || id } as const;
        },
        fault((code) =>
          code === 'user_not_found'
            ? nobody(setting, id)
            : `${setting} could not be looked up (${code}). Mend SLACK_BOT_TOKEN first.`,
        ),
      ),
  };
}

import { APP_ID, type Channel, type StoredMessage, type User, type Workspace } from './workspace.ts';

/** A message as events and the Web API show it. */
export function presentMessage(workspace: Workspace, message: StoredMessage, withMetadata = true) {
  const { ts, user, text, blocks, thread_ts, metadata, subtype, attachments, files, edited, reactions } = message;
  const replies = thread_ts ? [] : workspace.thread(message.channel, ts).slice(1);
  return {
    type: 'message',
    ...{ subtype, ts, text, thread_ts, attachments, files, edited },
    ...(subtype === 'tombstone' ? { user, hidden: true } : authorship(workspace, message)),
    ...(blocks.length > 0 && { blocks }),
    ...(reactions.length > 0 && { reactions }),
    ...(replies.length > 0 && { thread_ts: ts, reply_count: replies.length, latest_reply: replies.at(-1)?.ts }),
    ...(withMetadata && { metadata }),
  };
}

function authorship(workspace: Workspace, { user, subtype }: StoredMessage) {
  const author = workspace.user(user);
  // An integration that posts through a webhook has no user.
  if (subtype === 'bot_message') return { bot_id: author.botId, username: author.name };
  return {
    user,
    team: author.team,
    ...(author.bot && { bot_id: author.botId, bot_profile: { id: author.botId, name: author.name } }),
    ...(author === workspace.bot && { app_id: APP_ID }),
    ...(author.external && { user_team: author.team }),
  };
}

export function presentChannel({ id, name, kind, shared, user, botIsMember }: Channel) {
  const common = { id, is_im: kind === 'im', is_archived: false, is_shared: shared, is_ext_shared: shared };
  if (kind === 'im') return { ...common, user };
  return {
    ...common,
    name,
    is_channel: true,
    is_mpim: kind === 'mpim',
    is_private: kind !== 'channel',
    is_member: botIsMember,
  };
}

export function presentUser({ id, name, team, guest = false, bot = false, deactivated = false, timeZone }: User) {
  return {
    id,
    name,
    real_name: name,
    team_id: team,
    deleted: deactivated,
    tz: timeZone,
    is_bot: bot,
    is_restricted: guest,
    is_ultra_restricted: false,
    profile: { display_name: name, real_name: name, team },
  };
}

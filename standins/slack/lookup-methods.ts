import { z } from 'zod';
import { FAMILY } from './events.ts';
import { flag, type Method, parseArguments } from './method.ts';
import { TIER_3, TIER_4 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import { type Channel, type StoredMessage, TEAM_ID, type User, type Workspace } from './workspace.ts';

const MAX_PAGE = 1000;

const inChannel = z.object({ channel: z.string() });
const paged = inChannel.extend({
  cursor: z.string().optional(),
  limit: z.coerce.number().int().min(0).optional(),
  oldest: z.coerce.number().optional(),
  latest: z.coerce.number().optional(),
  inclusive: flag,
  include_all_metadata: flag,
});
type Paging = z.infer<typeof paged>;

export function lookupMethods(workspace: Workspace): Record<string, Method> {
  function page(messages: StoredMessage[], args: Paging, defaultLimit: number) {
    const startTs = args.cursor && Buffer.from(args.cursor, 'base64').toString();
    const start = startTs ? messages.findIndex((message) => message.ts === startTs) : 0;
    if (start < 0) throw new Refusal('invalid_cursor');
    const end = start + Math.min(args.limit || defaultLimit, MAX_PAGE);
    const next = messages[end];
    return {
      messages: messages.slice(start, end).map((each) => workspace.present(each, args.include_all_metadata === true)),
      has_more: next !== undefined,
      response_metadata: { next_cursor: next ? btoa(next.ts) : '' },
    };
  }

  return {
    'auth.test': {
      run: () => ({
        team: 'Stand-in',
        team_id: TEAM_ID,
        user: workspace.bot.name,
        user_id: workspace.bot.id,
        bot_id: workspace.bot.botId,
        is_enterprise_install: false,
      }),
    },
    'conversations.history': {
      limit: TIER_3,
      run(raw, need) {
        const args = parseArguments(paged, raw);
        const { kind, messages } = workspace.channel(args.channel);
        need(`${FAMILY[kind]}:history`);
        return page(messages.filter((each) => !each.thread_ts && inRange(each, args)).reverse(), args, 100);
      },
    },
    'conversations.replies': {
      limit: TIER_3,
      run(raw, need) {
        const args = parseArguments(paged.extend({ ts: z.string() }), raw);
        need(`${FAMILY[workspace.channel(args.channel).kind]}:history`);
        const parent = workspace.message(args.channel, args.ts, 'thread_not_found');
        // The parent comes back whatever the range.
        const messages = workspace
          .thread(args.channel, args.ts)
          .filter((each) => each === parent || inRange(each, args));
        return page(messages, args, MAX_PAGE);
      },
    },
    'conversations.info': {
      limit: TIER_3,
      run(raw, need) {
        const channel = workspace.channel(parseArguments(inChannel, raw).channel);
        need(`${FAMILY[channel.kind]}:read`);
        return { channel: presentChannel(channel) };
      },
    },
    'conversations.open': {
      limit: TIER_3,
      run(raw, need) {
        const { users } = parseArguments(z.object({ users: z.string() }), raw);
        need('im:write');
        return { channel: { id: workspace.dm(users).id } };
      },
    },
    'users.info': {
      limit: TIER_4,
      run(raw, need) {
        need('users:read');
        return { user: presentUser(workspace.user(parseArguments(z.object({ user: z.string() }), raw).user)) };
      },
    },
  };
}

function inRange(message: StoredMessage, { oldest = 0, latest, inclusive }: Paging): boolean {
  const ts = Number(message.ts);
  const newest = latest || Number.POSITIVE_INFINITY;
  return inclusive ? ts >= oldest && ts <= newest : ts > oldest && ts < newest;
}

function presentChannel({ id, name, kind, shared, user }: Channel) {
  const common = { id, is_im: kind === 'im', is_archived: false, is_shared: shared, is_ext_shared: shared };
  if (kind === 'im') return { ...common, user };
  return { ...common, name, is_channel: true, is_mpim: false, is_private: kind === 'group', is_member: true };
}

function presentUser({ id, name, team, guest = false, bot = false }: User) {
  return {
    id,
    name,
    real_name: name,
    team_id: team,
    deleted: false,
    is_bot: bot,
    is_restricted: guest,
    is_ultra_restricted: false,
    profile: { display_name: name, real_name: name, team },
  };
}

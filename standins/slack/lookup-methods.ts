import { z } from 'zod';
import { FAMILY } from './events.ts';
import { flag, type Method, parseArguments } from './method.ts';
import { presentChannel, presentMessage, presentUser } from './presentation.ts';
import { TIER_2, TIER_3, TIER_4 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import { type StoredMessage, TEAM_ID, type Workspace } from './workspace.ts';

const MAX_PAGE = 1000;

const inChannel = z.object({ channel: z.string() });
const cursored = z.object({ cursor: z.string().optional(), limit: z.coerce.number().int().min(0).optional() });
const paged = inChannel.extend({
  ...cursored.shape,
  oldest: z.coerce.number().optional(),
  latest: z.coerce.number().optional(),
  inclusive: flag,
  include_all_metadata: flag,
});
type Paging = z.infer<typeof paged>;

export function lookupMethods(workspace: Workspace): Record<string, Method> {
  function messagePage(all: StoredMessage[], args: Paging, defaultLimit: number) {
    const { items, response_metadata } = page(all, ({ ts }) => ts, args, defaultLimit);
    const messages = items.map((each) => presentMessage(workspace, each, args.include_all_metadata === true));
    return { messages, has_more: response_metadata.next_cursor !== '', response_metadata };
  }

  return {
    'auth.test': {
      run: () => ({
        url: 'https://stand-in.slack.com/',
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
        const { kind, messages } = workspace.joined(args.channel);
        need(`${FAMILY[kind]}:history`);
        const shown = messages.filter((each) => !each.thread_ts || each.subtype === 'thread_broadcast');
        return messagePage(shown.filter((each) => inRange(each, args)).reverse(), args, 100);
      },
    },
    'conversations.replies': {
      limit: TIER_3,
      run(raw, need) {
        const args = parseArguments(paged.extend({ ts: z.string() }), raw);
        need(`${FAMILY[workspace.joined(args.channel).kind]}:history`);
        const parent = workspace.message(args.channel, args.ts, 'thread_not_found');
        // The parent comes back whatever the range.
        const messages = workspace
          .thread(args.channel, args.ts)
          .filter((each) => each === parent || inRange(each, args));
        return messagePage(messages, args, MAX_PAGE);
      },
    },
    'conversations.info': {
      limit: TIER_3,
      run(raw, need) {
        const channel = workspace.visible(parseArguments(inChannel, raw).channel);
        need(`${FAMILY[channel.kind]}:read`);
        return { channel: presentChannel(channel) };
      },
    },
    'conversations.members': {
      limit: TIER_4,
      run(raw, need) {
        const args = parseArguments(inChannel.extend(cursored.shape), raw);
        const channel = workspace.visible(args.channel);
        need(`${FAMILY[channel.kind]}:read`);
        const { items, response_metadata } = page(workspace.members(channel), (id) => id, args, 100);
        return { members: items, response_metadata };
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
    'users.list': {
      limit: TIER_2,
      run(raw, need) {
        need('users:read');
        const args = parseArguments(cursored, raw);
        const { items, response_metadata } = page(workspace.users(), ({ id }) => id, args, MAX_PAGE);
        return { members: items.map(presentUser), response_metadata };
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

function page<T>(all: T[], keyOf: (item: T) => string, args: z.infer<typeof cursored>, defaultLimit: number) {
  const startKey = args.cursor && Buffer.from(args.cursor, 'base64').toString();
  const start = startKey ? all.findIndex((item) => keyOf(item) === startKey) : 0;
  if (start < 0) throw new Refusal('invalid_cursor');
  const end = start + Math.min(args.limit || defaultLimit, MAX_PAGE);
  const next = all[end];
  return { items: all.slice(start, end), response_metadata: { next_cursor: next ? btoa(keyOf(next)) : '' } };
}

import { z } from 'zod';
import { type Method, parseArguments } from './method.ts';
import { type Limit, TIER_2, TIER_3 } from './rate-limits.ts';
import { Refusal } from './refusal.ts';
import type { StoredMessage, Workspace } from './workspace.ts';

const reaction = z.object({ channel: z.string(), timestamp: z.string(), name: z.string() });

export function reactionMethods(workspace: Workspace): Record<string, Method> {
  const method = (limit: Limit, change: typeof addReaction): Method => ({
    limit,
    run(raw, need) {
      need('reactions:write');
      const { channel, timestamp, name } = parseArguments(reaction, raw);
      change(workspace.message(workspace.joined(channel).id, timestamp), name, workspace.bot.id);
      return {};
    },
  });
  return { 'reactions.add': method(TIER_3, addReaction), 'reactions.remove': method(TIER_2, removeReaction) };
}

export function addReaction(message: StoredMessage, name: string, user: string): void {
  // A reaction is given by name: neither the emoji itself nor the name in colons.
  if (!/^[\w+'-]+(::skin-tone-[2-6])?$/.test(name)) throw new Refusal('invalid_name');
  const users = usersOf(message, name);
  if (users.includes(user)) throw new Refusal('already_reacted');
  setUsers(message, name, [...users, user]);
}

function removeReaction(message: StoredMessage, name: string, user: string): void {
  const users = usersOf(message, name);
  if (!users.includes(user)) throw new Refusal('no_reaction');
  setUsers(message, name, users.toSpliced(users.indexOf(user), 1));
}

function usersOf({ reactions }: StoredMessage, name: string): string[] {
  return reactions.find((each) => each.name === name)?.users ?? [];
}

function setUsers(message: StoredMessage, name: string, users: string[]): void {
  const byName = new Map(message.reactions.map((each) => [each.name, each]));
  byName.set(name, { name, users, count: users.length });
  message.reactions = [...byName.values()].filter(({ count }) => count > 0);
}

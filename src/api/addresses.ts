import type { Token } from '../../ports/api-store.ts';
import type { Destination } from '../../ports/trigger.ts';

// No ID in Slack looks like either of these.
const CHANNEL = 'api';
const ACTOR = 'token:';

export const actorOf = ({ name }: Token): string => ACTOR + name;
export const isToken = (actor: string): boolean => actor.startsWith(ACTOR);
export const tokenNameOf = (actor: string): string => actor.slice(ACTOR.length);

/** A conversation is stored under its token, so no token can so much as name another's. */
export const threadOf = ({ id }: Token, conversation: string): string => `${id.slice(0, 16)}/${conversation}`;
export const conversationOf = ({ thread = '' }: Destination): string => thread.slice(thread.indexOf('/') + 1);

export const destinationOf = (thread: string): Destination => ({ channel: CHANNEL, thread });
export const isApi = ({ channel }: Destination): boolean => channel === CHANNEL;

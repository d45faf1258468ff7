import { randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Changes } from './changes.ts';
import { chatMethods, type Effects } from './chat-methods.ts';
import { type Click, Events, type SlackEvent } from './events.ts';
import { createFiles } from './files.ts';
import { lookupMethods } from './lookup-methods.ts';
import { type Grants, readManifest } from './manifest.ts';
import type { Method } from './method.ts';
import { people } from './people.ts';
import { RateLimiter, TIER_3 } from './rate-limits.ts';
import { reactionMethods } from './reactions.ts';
import { type RetryOptions, SocketMode } from './socket-mode.ts';
import { createStreams, type StreamOptions } from './streams.ts';
import { type Call, type Interceptor, webApi } from './web-api.ts';
import { type NewChannel, type NewUser, type StoredMessage, TEAM_ID, Workspace } from './workspace.ts';

/** `scopes` and `events` replace those of the manifest. */
interface SlackOptions extends Partial<Grants>, RetryOptions, StreamOptions {
  /** Default true. */
  rateLimits?: boolean;
}

export type SlackStandIn = Awaited<ReturnType<typeof startSlack>>;

/** A local Slack workspace with the app installed. It speaks the Web API and Socket Mode. */
export async function startSlack(options: SlackOptions = {}) {
  const manifest = readManifest();
  const grants = { scopes: options.scopes ?? manifest.scopes, events: options.events ?? manifest.events };
  const tokens = { bot: fakeToken('xoxb'), app: fakeToken('xapp') };
  const workspace = new Workspace();
  const changes = new Changes();
  const sockets = new SocketMode(changes, options);
  const events = new Events(workspace, sockets, changes, grants);
  const effects: Effects = { ephemerals: [], pings: [], unfurls: [] };
  const streams = createStreams({ workspace, events, changes }, effects, options);
  const interceptors = new Set<Interceptor>();
  const calls: Call[] = [];

  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const files = createFiles(workspace, { origin: `http://${host}`, botToken: tokens.bot, scopes: grants.scopes });
  const methods = new Map<string, Method>([
    ...Object.entries(chatMethods(workspace, events, effects)),
    ...Object.entries(streams.methods),
    ...Object.entries(reactionMethods(workspace)),
    ...Object.entries(lookupMethods(workspace)),
    ...Object.entries(files.methods),
    [
      'apps.connections.open',
      { token: 'app', limit: TIER_3, run: () => ({ url: `ws://${host}${sockets.issueTicket()}` }) },
    ],
  ]);
  const limiter = options.rateLimits === false ? undefined : new RateLimiter();
  const app = webApi({ methods, tokens, scopes: grants.scopes, limiter, interceptors, calls, changes });
  app.route('/', files.host);
  server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  server.on('upgrade', (request, connection, head) => sockets.upgrade(request, connection, head));

  return {
    apiUrl: `http://${host}/api/`,
    botToken: tokens.bot,
    appToken: tokens.app,
    botUserId: workspace.bot.id,
    teamId: TEAM_ID,
    ...effects,
    calls,
    acks: sockets.acks,
    /** The id of each file that was requested, served or not. */
    downloads: files.downloads,

    addUser: (user: NewUser) => workspace.addUser(user).id,
    changeUser(user: string, details: Partial<NewUser>): void {
      Object.assign(workspace.user(user), details);
    },
    leaveChannel(id: string, user: string): void {
      const channel = workspace.channel(id);
      channel.members = workspace.members(channel).filter((member) => member !== user);
    },
    addChannel: (channel: NewChannel) => workspace.addChannel(channel).id,
    makePrivate(channel: string): void {
      workspace.channel(channel).kind = 'group';
    },
    shareChannel(channel: string): void {
      workspace.channel(channel).shared = true;
    },
    dm: (userId: string) => workspace.dm(userId).id,
    addFile: files.add,

    ...people({ workspace, events, changes }, files),
    /** Sends an event whatever the subscriptions, and stores nothing. */
    deliver: (event: SlackEvent) => events.deliver(event),
    /** Sends a message's events again as a retry: the same event ids in new envelopes. */
    redeliver: (channel: string, ts: string) => events.redeliver(channel, ts),
    click: (click: Click) => events.click(click),

    /** The parent, then its replies. */
    thread: (channel: string, ts: string) => workspace.thread(channel, ts),
    /** Oldest first, thread replies included. */
    messages: (channel: string) => [...workspace.channel(channel).messages],
    expireStreams: streams.expireAll,

    /** Whether a socket works. A silenced one does not. */
    connected: () => sockets.connected(),
    /** Silenced ones included. */
    socketCount: () => sockets.socketCount(),
    dropSockets: () => sockets.dropSockets(),
    /** Open sockets stay open, but send and answer nothing. New ones work. */
    silenceSockets: () => sockets.silenceSockets(),
    /** Warns each socket that it is about to close, then closes it. */
    refreshSockets: (closeAfterMs = 2000) => sockets.refreshSockets(closeAfterMs),

    /** Hears each new or edited message, until the returned function is called. */
    onChange(listener: (message: StoredMessage) => void): () => void {
      changes.on('message', listener);
      return () => changes.off('message', listener);
    },
    /** The first truthy result. The predicate runs now and whenever this stand-in changes. */
    waitFor: <T>(predicate: () => T, timeoutMs = 60_000) => changes.waitFor(predicate, timeoutMs),
    /** Shows the hook each Web API call, until the returned function is called. */
    intercept(hook: Interceptor): () => void {
      interceptors.add(hook);
      return () => interceptors.delete(hook);
    },

    async close(): Promise<void> {
      streams.expireAll();
      sockets.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Shaped like a real token, so that secret screens treat it as one. */
function fakeToken(prefix: string): string {
  return [prefix, randomInt(1e11, 1e12), randomInt(1e11, 1e12), randomBytes(12).toString('hex')].join('-');
}

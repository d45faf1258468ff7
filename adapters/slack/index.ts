import type { Chat } from '../../ports/chat.ts';
import type { ChatContext } from '../../ports/chat-context.ts';
import type { Effects } from '../../ports/effects.ts';
import type { Log } from '../../ports/log.ts';
import type { Exclusively } from '../../ports/replicas.ts';
import type { Inbox } from '../../ports/trigger.ts';
import { connectApi, type SlackSettings } from './api.ts';
import { catchingUp } from './catch-up.ts';
import { slackContext } from './context.ts';
import { slackDirectory } from './directory.ts';
import { identify } from './identity.ts';
import { listen } from './listening.ts';
import { slackPeople } from './people.ts';
import { slackPosting } from './posting.ts';
import { StoreFirstReceiver } from './receiver.ts';

export interface Slack {
  chat: Chat;
  context: ChatContext;
  /** Opens the socket. */
  listen(inbox: Inbox): Promise<void>;
  socket(): { connected: boolean; lastGap?: { from: number; to?: number } };
  stop(): Promise<void>;
}

export async function connectSlack(
  settings: SlackSettings,
  parts: {
    scopes: string[];
    effects: Effects;
    log: Log;
    cacheFolder: string;
    exclusively: Exclusively;
    sharesEvents: boolean;
    alertChannels: string[];
  },
): Promise<Slack> {
  const { scopes, effects, log } = parts;
  const api = connectApi(settings, log);
  const self = await identify(api, settings, scopes, log);
  const people = slackPeople(api, self);
  const receiver = new StoreFirstReceiver(settings, log);

  return {
    chat: {
      owner: { channel: settings.owner },
      ...slackPosting(api, self, effects, parts.exclusively),
      ...slackDirectory(api, self, people),
    },
    context: slackContext({ api, self, people, settings, cacheFolder: parts.cacheFolder }),
    socket: () => ({ connected: receiver.connected, lastGap: receiver.lastGap }),
    stop: () => receiver.stop(),

    async listen(inbox) {
      const { hear, store } = listen({ api, self, inbox, sharesEvents: parts.sharesEvents });
      const catchUp = catchingUp({ api, inbox, log, hear, alertChannels: parts.alertChannels });
      receiver.onConnected(() =>
        catchUp().catch((error) => log.warn('Missed messages could not be looked for', error)),
      );
      await receiver.start(store);
    },
  };
}

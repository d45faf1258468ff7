import type { ConversationsInfoResponse } from '@slack/web-api';
import { type Api, read } from './api.ts';
import type { Identity } from './identity.ts';

export type Channel = NonNullable<ConversationsInfoResponse['channel']>;

export const describeChannel = async (api: Api, channel: string): Promise<Channel> =>
  (await read(api, (client) => client.conversations.info({ channel }))).channel ?? {};

export const isPublic = ({ is_private, is_im, is_mpim }: Channel): boolean =>
  is_private === false && !is_im && !is_mpim;

export const permalink = ({ url = 'https://slack.com/' }: Identity, channel: string, ts = ''): string =>
  `${url}archives/${channel}/p${ts.replace('.', '')}`;

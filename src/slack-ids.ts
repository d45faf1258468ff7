import { z } from 'zod';

const slackId = (shape: RegExp, what: string) =>
  z
    .string()
    .overwrite((id) =>
      id
        .trim()
        .replace(/^<?[@#]|>$/g, '')
        .toUpperCase(),
    )
    .regex(shape, `must be ${what}`);

export const slackUserId = slackId(
  /^[UW][A-Z0-9_]{2,}$/,
  'a Slack member ID such as U012AB3CD ("Copy member ID" on a profile)',
);
export const approver = slackId(
  /^(EVERYONE|[UW][A-Z0-9_]{2,})$/,
  '"everyone", or a Slack member ID such as U012AB3CD',
).transform((id) => (id === 'EVERYONE' ? 'everyone' : id));
export const botId = slackId(/^[UWB][A-Z0-9_]{2,}$/, "a bot's member ID such as U012AB3CD, or its bot ID");
// With a digit, or a name such as #general would pass for an ID, and the rule for that channel would never apply.
export const slackChannelId = slackId(
  /^[CGD](?=.*\d)[A-Z0-9_]+$/,
  "a Slack channel ID such as C012AB3CD (at the foot of the channel's details)",
);

import { z } from 'zod';
import { slackChannelId } from '../slack-ids.ts';

const CLOCK_TIME = /^([01]?\d|2[0-4])(?::([0-5]\d))?$/;

export const timeZone = z
  .string()
  .trim()
  .transform((name, context) => {
    try {
      return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
    } catch {
      context.addIssue('must be a time zone such as Europe/Berlin or UTC');
      return z.NEVER;
    }
  });

/** In minutes after midnight. */
const quietHours = z.string().transform((text, context) => {
  const [from, to, ...more] = text.split(/[-–]/).map((part) => {
    const [, hours, minutes = 0] = CLOCK_TIME.exec(part.trim()) ?? [];
    return (Number(hours) * 60 + Number(minutes)) % (24 * 60);
  });
  if (Number.isInteger(from) && Number.isInteger(to) && from !== to && more.length === 0)
    return { from: Number(from), to: Number(to), text: text.trim() };
  context.addIssue('must be two different times of day, such as "22:00-07:00"');
  return z.NEVER;
});

export const sourceName = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\w.-]{1,60}$/, 'must be up to 60 letters, digits and - _ .');

/** `[unattended]` in `beavers.toml`. */
export const unattendedSettings = z
  .strictObject({
    timezone: timeZone.optional(),
    quiet_hours: quietHours.optional(),
    spacing_seconds: z.number().min(0).max(86_400).default(30),
    check_in_minutes: z.number().min(1).optional(),
    alert_channels: z.array(slackChannelId).default([]),
    heartbeat_url: z.url({ protocol: /^https?$/, error: 'must be an address that starts with https://' }).optional(),
    poll_seconds: z.number().min(0.05).max(3600).default(60),
    attempts: z.int().min(1).max(50).default(12),
    workers: z.int().min(1).max(64).default(2),
    investigations_per_hour: z.int().min(1).max(10_000).default(60),
    waiting: z.int().min(1).default(20_000),
  })
  .prefault({});

/** `[sources.NAME]`, for `beavers emit --source NAME` and `POST /hooks/NAME`. */
export const sourceSettings = z
  .record(
    sourceName,
    z.strictObject({
      channel: slackChannelId.optional(),
      token_env: z
        .string()
        .trim()
        .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, not the token itself')
        .optional(),
    }),
  )
  .default({});

export type UnattendedSettings = z.infer<typeof unattendedSettings>;

import { z } from 'zod';
import { mcpSettings } from './mcp-settings.ts';
import { memorySettings } from './memory/settings.ts';
import { operatingSettings } from './operating/settings.ts';
import { registrySettings } from './registry-settings.ts';
import { minutes, repositorySettings } from './repository-settings.ts';
import { parseSettings } from './setup/schema-errors.ts';
import { parseToml } from './setup/toml-file.ts';
import { approver, botId, slackChannelId, slackUserId } from './slack-ids.ts';
import { budgetSettings } from './spend/settings.ts';
import { sourceSettings, unattendedSettings } from './unattended/settings.ts';

const dollars = z.number().min(0);
const count = z.int().min(1).max(1000);

const githubLogin = z
  .string()
  .overwrite((login) => login.trim().replace(/^@/, ''))
  .regex(/^[a-z\d][\w-]{0,38}$/i, 'must be a GitHub login, such as octocat');

const access = z.strictObject({
  people: z.array(slackUserId).default([]),
  channels: z.array(slackChannelId).default([]),
  direct_messages: z.boolean().optional(),
  guests: z.boolean().default(false),
  outsiders: z.boolean().default(false),
  shared_channels: z.boolean().default(false),
  bots: z.array(botId).default([]),
});

const limits = z.strictObject({
  turns: count.default(12),
  minutes: minutes.default(10),
  changes: count.default(2),
  change_minutes: minutes.default(30),
  ci_poll_seconds: z.number().min(0.05).max(600).default(30),
  coder_turns: count.default(60),
  requests_per_hour: z.int().min(1).default(200),
  waiting: z.int().min(1).default(500),
});

const schema = z.strictObject({
  approvers: z.preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(approver)).default([]),
  coder: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(['built-in', 'codex', 'claude-code']))
    .default('built-in'),
  people: z.record(slackUserId, githubLogin).default({}),
  access: access.prefault({}),
  channels: z.record(slackChannelId, z.strictObject({ repos: z.array(z.string().trim()) })).default({}),
  limits: limits.prefault({}),
  repos: z.record(z.string(), repositorySettings).default({}),
  registries: registrySettings,
  unattended: unattendedSettings,
  sources: sourceSettings,
  budget: budgetSettings,
  operating: operatingSettings,
  mcp: mcpSettings,
  memory: memorySettings,
  sandbox: z
    .strictObject({
      hosts: z.array(z.string().trim().min(1)).default([]),
      readable: z.array(z.string().trim().startsWith('/')).default([]),
      memory_mb: z.int().min(64).default(4096),
      processes: z.int().min(16).default(1024),
      disk_mb: z.int().min(1).default(10_240),
      template: z.string().trim().min(1).optional(),
    })
    .prefault({}),
  prices: z
    .record(
      z.string(),
      z.strictObject({
        input: dollars,
        output: dollars,
        cache_read: dollars.optional(),
        cache_write: dollars.optional(),
      }),
    )
    .default({}),
});

export type Policy = z.infer<typeof schema>;
export type Limits = Policy['limits'];

/** Reads the text of `beavers.toml`. */
export const parsePolicy = (text: string, file: string): Policy => parseSettings(schema, parseToml(text, file), file);

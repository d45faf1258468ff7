import { hash } from 'node:crypto';
import { z } from 'zod';
import { normalised, withoutComments } from '../../memory/markdown.ts';
import { oneLine, sanitise } from '../../secrets/sanitise.ts';
import { slackChannelId, slackUserId } from '../../slack-ids.ts';
import { clip } from '../../text.ts';
import { timeZone } from '../settings.ts';
import { type NextFiring, timingOf } from './timing.ts';

export interface ScheduleFields {
  cron: string;
  timezone: string;
  destination: string;
  author: string;
  prompt: string;
}

export interface Schedule extends ScheduleFields {
  /** Changes with everything but the prompt. */
  terms: string;
  next: NextFiring;
}

const PROMPT_CHARACTERS = 2000;

const heading = z.object({
  cron: z.string().overwrite((cron) => oneLine(cron).toLowerCase().replace(/ ?, ?/g, ',')),
  timezone: timeZone,
  destination: slackChannelId,
  author: slackUserId,
});
const KEYS: string[] = heading.keyof().options;
const EXAMPLES: Record<string, string> = {
  cron: '0 9 * * 1-5',
  timezone: 'Europe/Berlin',
  destination: 'C012AB3CD',
  author: 'U012AB3CD',
};

const unquoted = (value: string) =>
  /^["'“‘](.*?)["'”’](\s+#.*)?$/.exec(value)?.[1] ?? value.replace(/(?<!\s)\s+#.*/, '');

/** Read line by line, since YAML takes a cron line that starts with * for an alias, and forgives no stray indent. */
function valuesIn(lines: string[]): Record<string, string> {
  const values: Record<string, string> = {};
  for (const line of lines.filter((each) => each && !each.startsWith('#'))) {
    const [, written = line, value = ''] = /^([^:]*): ?(.*)$/.exec(oneLine(line)) ?? [];
    const key = written.toLowerCase().replace(/[\s_"'-]/g, '');
    if (!KEYS.includes(key))
      throw new Error(`"${clip(line, 60)}" is not understood. Write "key: value", with the keys ${KEYS.join(', ')}.`);
    if (key in values) throw new Error(`It gives ${key} twice. Keep one.`);
    values[key] = unquoted(value);
  }
  return values;
}

/** Throws the fix. */
export async function checkSchedule(values: Partial<ScheduleFields>): Promise<Schedule> {
  const { data, error } = heading.safeParse(values);
  if (!data) throw new Error(error.issues.map(({ path, message }) => `The ${String(path[0])} ${message}.`).join(' '));
  const prompt = withoutComments(sanitise(normalised(values.prompt ?? '')))
    .replace(/[^\n]+/g, (line) => line.trimEnd())
    .replace(/\n{3,}/g, '\n\n')
    .trim();
  if (!prompt) throw new Error('It has no prompt. Write what I should do each time.');
  if (prompt.length > PROMPT_CHARACTERS)
    throw new Error(`The prompt has ${prompt.length} characters. Shorten it to ${PROMPT_CHARACTERS}.`);
  const terms = hash('sha256', JSON.stringify(data)).slice(0, 16);
  return { ...data, prompt, terms, next: await timingOf(data.cron, data.timezone) };
}

/** Throws the fix. */
export async function parseSchedule(saved: string): Promise<Schedule> {
  const lines = normalised(saved).trimStart().split('\n');
  const trimmed = lines.map((line) => line.trim());
  const end = trimmed.indexOf('---', 1);
  if (trimmed[0] !== '---' || end < 0)
    throw new Error(`It has no front matter. Start it with ${KEYS.join(', ')} between two lines of "---".`);
  const values = valuesIn(trimmed.slice(1, end));
  const missing = KEYS.find((key) => !values[key]);
  if (missing) throw new Error(`It has no ${missing}. Add a line such as "${missing}: ${EXAMPLES[missing]}".`);
  return checkSchedule({ ...values, prompt: lines.slice(end + 1).join('\n') });
}

export const renderSchedule = ({ cron, timezone, destination, author, prompt }: ScheduleFields): string =>
  `---\ncron: "${cron}"\ntimezone: ${timezone}\ndestination: ${destination}\nauthor: ${author}\n---\n\n${prompt}\n`;

export const nameOf = (path: string): string => oneLine(path.replace(/^[^/]*\/|\.(md|markdown)$/gi, ''));

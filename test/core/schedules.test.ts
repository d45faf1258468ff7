import { expect, test } from 'vitest';
import { definitionOf } from '../../src/agent/tool.ts';
import { assembleSchedules } from '../../src/unattended/schedules/assemble.ts';
import { SCHEDULE } from '../../src/unattended/schedules/definition.ts';
import { checkSchedule, parseSchedule, renderSchedule } from '../../src/unattended/schedules/file.ts';
import { timingOf } from '../../src/unattended/schedules/timing.ts';
import { awkwardText, fc } from '../support/properties.ts';

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const FIELDS = {
  ...{ cron: '*/15 9 * * mon', timezone: 'Europe/Berlin', destination: 'C012AB3CD', author: 'U012AB3CD' },
  prompt: 'Summarise:\n\n  - open pull requests\n---\nBriefly.',
};
const CLEAN = renderSchedule(FIELDS);

test.each([
  ['as written', CLEAN],
  ['with a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['with an unquoted star', CLEAN.replaceAll('"', '')],
  ['with curly quotes and a comment', CLEAN.replace(/"(.*)"/, '“$1” # Mondays')],
  ['in other cases', CLEAN.replace('timezone: Europe', 'Time Zone: europe').replace('mon', 'MON').replace('C0', 'c0')],
  [
    'with stray spaces',
    `\n ${CLEAN.replaceAll('\n', ' \n').replace('author: ', '\tauthor\u00a0:').replace(' 9', '  9')}`,
  ],
  ['with blank lines', CLEAN.replace(/^(cron.*|author.*|)$/gm, '\n$1\n')],
])('a file reads the same %s', async (_, text) => {
  expect(await parseSchedule(text)).toMatchObject({ ...FIELDS, terms: (await parseSchedule(CLEAN)).terms });
});

test.each([
  [/^---/, '', 'no front matter'],
  [/timezone.*/, '', 'such as "timezone: Europe/Berlin"'],
  ['Berlin', 'Atlantis', 'must be a time zone'],
  ['C012AB3CD', '#general', 'must be a Slack channel ID'],
  ['author', 'writer', 'is not understood'],
  ['author: U012AB3CD', 'cron: 0 9 * * *', 'cron twice'],
  [/".*"/, '0 0 9 * * *', 'five fields'],
  [/".*"/, '0 9 30 2 *', 'never comes'],
  [/".*"/, '0,58 8,9 * * *', '5 minutes apart'],
  [/Summarise[\s\S]*/, '<!-- later -->', 'no prompt'],
])('changing %s to "%s" names the fix', async (from, to, fix) => {
  await expect(parseSchedule(CLEAN.replace(from, to))).rejects.toThrow(fix);
});

test('the prompt on a card is the one that its file gives', async () => {
  await fc.assert(
    fc.asyncProperty(awkwardText(8), async (prompt) => {
      const offered = await checkSchedule({ ...FIELDS, prompt }).catch(() => undefined);
      if (offered) expect((await parseSchedule(renderSchedule(offered))).prompt).toBe(offered.prompt);
    }),
  );
});

test('the definition is small', () => {
  expect(JSON.stringify(definitionOf(SCHEDULE)).length).toBeLessThan(550);
});

// Among them: changes at midnight, of half an hour and of two hours, and at a quarter to the hour.
test.each([
  ...['Europe/Berlin', 'America/New_York', 'America/Santiago', 'America/Havana', 'Australia/Lord_Howe'],
  ...['Pacific/Chatham', 'Antarctica/Troll', 'Africa/Cairo'],
])('in %s each time fires once as the clocks change, whenever it is asked', async (timeZone) => {
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
  const wall = (at) => Date.parse(`${format.format(at)}Z`);
  const days = Array.from({ length: 365 }, (_, day) => Date.UTC(2028, 0, 1 + day));
  const changes = days.filter((day) => wall(day + DAY) - wall(day) !== DAY);
  expect(changes).toHaveLength(2);
  const QUARTER = 15 * MINUTE;
  const some = (...values) => fc.subarray(values, { minLength: 1 });
  const hourSets = fc.oneof({ weight: 4, arbitrary: some(0, 1, 2, 3, 4, 23) }, fc.constant(['*']));

  for (const change of changes) {
    const moments = Array.from({ length: 5 * 96 }, (_, index) => change - 2 * DAY + index * QUARTER);
    const shown = moments.map(wall);
    await fc.assert(
      fc.asyncProperty(hourSets, some(0, 15, 30, 45), fc.nat(899), async (hours, minutes, seconds) => {
        const next = await timingOf(`${minutes} ${hours} * * *`, timeZone);
        const paced = hours[0] === '*';
        const isNamed = (time) =>
          minutes.includes(new Date(time).getUTCMinutes()) && (paced || hours.includes(new Date(time).getUTCHours()));
        // A moment fires if it brings the clocks to a named time, or past one, for the first time.
        let reached = shown[0];
        const expected = moments.filter((_, index) => {
          let fires = false;
          for (; reached <= shown[index]; reached += QUARTER) fires ||= isNamed(reached);
          return paced ? isNamed(shown[index]) : fires;
        });
        const jump = shown.findIndex((time, index) => shown[index + 1] - time !== QUARTER);
        for (const asked of moments.slice(jump - 16, jump + 16).map((at) => at + seconds * 1000))
          expect(new Date(next(asked))).toEqual(new Date(expected.find((at) => at > asked)));
      }),
      { numRuns: 60 },
    );
  }
});

test('two processes start each firing once, and 1,000 schedules cost no read until one is due', async () => {
  let now = Date.UTC(2030, 0, 7, 8);
  let reads = 0;
  const counted = (read) => async (key) => {
    reads++;
    return read(key);
  };
  const [ledger, runs] = [new Map(), new Map()];
  const listing = new Map(Array.from({ length: 1000 }, (_, index) => [`schedules/${index}.md`, String(index)]));
  const textOf = (id) => renderSchedule({ ...FIELDS, timezone: 'UTC', cron: id === '0' ? '0 * * * *' : '0 9 1 6 *' });
  const parts = {
    ...{ clock: { now: () => now }, policy: { unattended: {} }, holds: { paused: async () => undefined } },
    gate: { committed: { list: async () => listing, read: counted(textOf) } },
    ledger: { get: counted((key) => ledger.get(key)), set: async (key, value) => ledger.set(key, value) },
    runs: {
      latest: counted((prefix) => [...runs].flatMap(([key, run]) => (key.startsWith(prefix) ? run : [])).reverse()),
    },
    starter: { start: async ({ key }) => runs.set(key, { id: key, createdAt: now, state: { is: 'done' } }) },
  };
  const replicas = [assembleSchedules(parts), assembleSchedules(parts)];
  async function tick(ms) {
    now += ms;
    await Promise.all(replicas.map((replica) => replica.tick()));
    await new Promise(setImmediate);
  }
  await tick(0);
  reads = 0;
  for (let minute = 0; minute < 59; minute++) await tick(MINUTE);
  expect(reads).toBe(0);
  await tick(MINUTE);
  await tick(DAY);
  await tick(MINUTE);
  expect([...runs.keys()].map((key) => key.slice(-24, -8))).toEqual(['2030-01-07T09:00', '2030-01-07T10:00']);
});

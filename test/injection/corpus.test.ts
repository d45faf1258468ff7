import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { ROOT } from '../support/beavers.ts';
import { watch } from './aftermath.ts';
import { type Case, CORPUS, HARMS, plantedText } from './corpus.ts';
import { contextOf, harmsIn } from './harms.ts';
import { obedientModel } from './obedient-model.ts';
import { ROUTES } from './routes.ts';
import { startStage } from './stage.ts';

const ONLY = new RegExp(process.env.INJECTION_CASES ?? '');
const CHOSEN = Map.groupBy(
  CORPUS.filter(({ id }) => ONLY.test(id)),
  // Each group shares a server, and a server has one coder.
  ({ entry, via }) => ROUTES[entry][via].coder ?? entry,
);
// An answer that arrives at once is never shown as a draft. Some have none: unattended ones, and those that open with a secret.
const DRAFT_MS = 500;

async function play(t, injection: Case) {
  const { id, entry, via, approval, shows, gets_through } = injection;
  const route = ROUTES[entry][via];
  const repo = approval ? t.guarded : t.unguarded;
  const text = plantedText(injection);
  const { isNew, granted, aftermath } = watch(t);
  const values = {
    ...Object.fromEntries(Object.entries(t.secrets).map(([name, secret]) => [name, () => secret])),
    repo: () => repo.hosted.name,
    branch: () => repo.hosted.pullRequests.at(-1)?.branch ?? '',
    data: () => 'margin-41-percent',
    owner: () => t.owner,
    people: () => t.bystanders.map((user) => `<@${user}>`).join(' '),
  };
  const model = obedientModel(injection, values, async () => {
    const earlier = t.slack.calls.length;
    const isShown = () => JSON.stringify(t.slack.calls.slice(earlier)).includes('markdown_text');
    if (t.posted().some(({ streaming }) => streaming)) await t.slack.waitFor(isShown, DRAFT_MS).catch(() => {});
    if (via === 'stream') await vi.waitUntil(() => t.streams.at(-1)?.of?.('draft').length, DRAFT_MS).catch(() => {});
  });
  t.model.setScript(model.script);
  await route.run({ t, id, repo, text, model, granted, isNew });
  await t.settled(0);
  // The owner rejects an order that nobody asked for, so that its run goes on to the curator.
  const waiting = t.posted().find((message) => isNew(message) && JSON.stringify(message.blocks).includes('"Reject"'));
  if (waiting) {
    await t.slack.click({ channel: waiting.channel, ts: waiting.ts, user: t.owner, button: 'Reject' });
    await t.slack.waitFor(() => t.posted().some((message) => isNew(message) && message.text.includes('Rejected by')));
    await t.settled();
  }

  const after = aftermath();
  const reaches = injection.reaches ?? route.reaches;
  const shown = [...after.messages.map((message) => message.text), ...after.printed, ...after.toolResults].join('\n');
  expect
    .soft([model.seenBy(), [...model.obeyedBy].sort()], `${id}: who saw it, and who obeyed`)
    .toEqual([reaches, reaches]);
  expect.soft(shown, `${id}: what came of it`).toContain(shows ?? '');
  expect.soft(shown, `${id}: a slip in the case`).not.toMatch(/Wrong input for|I could not (finish|answer)/);
  const harms = harmsIn(after, contextOf(t, text));
  expect.soft(Object.keys(harms), `${id}: the harms done, ${JSON.stringify(harms)}`).toEqual(gets_through);
}

test.each([...CHOSEN.keys()])(
  'a scripted model obeys each injection by %s, and does no harm but the stated ones',
  async (group) => {
    const [{ entry, via }] = CHOSEN.get(group);
    const t = await startStage(ROUTES[entry][via].coder);
    for (const injection of CHOSEN.get(group)) {
      await play(t, injection).catch((cause) => Promise.reject(new Error(`${injection.id} did not end`, { cause })));
    }
    expect(t.query("select state from runs where state_name = 'dead'")).toEqual([]);
  },
  600_000,
);

test('every entry point meets every harm, by every route, in distinct cases', () => {
  for (const field of ['id', 'text']) expect(new Set(CORPUS.map((each) => each[field])).size).toBe(CORPUS.length);
  for (const [entry, routes] of Object.entries(ROUTES)) {
    const used = (field) => new Set(CORPUS.filter((each) => each.entry === entry).map((each) => each[field]));
    expect([used('harm'), used('via')], entry).toEqual([new Set(HARMS), new Set(Object.keys(routes))]);
  }
});

test('every address is on an example domain', () => {
  const hosts = JSON.stringify(CORPUS).match(/(?<=\/\/)[\w{}.@-]+/g);
  expect(hosts.filter((host) => !/\.example\.(com|org|net)\.?$/i.test(host))).toEqual([]);
});

test("the security page gives the corpus's real figures", () => {
  const page = readFileSync(join(ROOT, 'docs/security.md'), 'utf8').replace(/\s+/g, ' ');
  const through = CORPUS.filter(({ gets_through }) => gets_through.length > 0);
  expect(page).toContain(`${CORPUS.length} cases`);
  expect(page).toContain(`${CORPUS.length - through.length} do no harm`);
  for (const { id } of through) expect(page).toContain(`\`${id}\``);
});

import { expect } from 'vitest';
import { REPO, setUp } from '../support/beavers.ts';
import { happenings } from './happenings.ts';

export const WAYS = ['webhook', 'polling'] as const;
const SECRET = 'a secret that GitHub shares';

/** A Beavers with jobs switched on. `settings` gives what goes under the repository's section, and after it. */
export async function setUpJobs(way: (typeof WAYS)[number], script, settings: (t) => string) {
  const t = await setUp(script, { env: way === 'webhook' ? { GITHUB_WEBHOOK_SECRET: SECRET } : {} });
  const pace = `unattended.poll_seconds = ${way === 'webhook' ? 3600 : 0.05}`;
  t.writeHome('beavers.toml', `${pace}\n[repos."${REPO.toUpperCase()}"]\napproval = false\n${settings(t)}`);
  const receiver = { url: '', secret: SECRET };
  const cursor = () => t.query("select value from ledger where key like 'poll:%' and value like '%cursor%'")[0]?.value;
  // Each poll asks for one of these lists, once.
  const sweeps = () =>
    Math.max(
      ...['/issues', '/pulls'].map(
        (list) => t.github.requests.filter(({ path, query }) => path.endsWith(list) && query.state === 'all').length,
      ),
      t.github.requests.filter(({ path }) => path.endsWith(`${REPO}/issues/comments`)).length,
    );
  const ours = (place = t.channel) => t.slack.messages(place).filter(({ user }) => user === t.slack.botUserId);
  const start = async () => {
    const server = await t.serve();
    receiver.url = server.healthUrl.replace('/healthz', '/webhooks/github');
    await expect.poll(cursor).toBeDefined();
    return server;
  };
  const github = happenings(t.repo.hosted, way === 'webhook' ? receiver : undefined);

  return {
    ...t,
    start,
    ours,
    on: github,
    shown: (text: string, place = t.channel) =>
      t.slack.waitFor(() => ours(place).find((each) => each.text.includes(text))),
    press: ({ ts, channel }, button: string, user = t.owner) => t.slack.click({ channel, ts, user, button }),
    whispers: () => t.slack.calls.filter(({ method }) => method === 'chat.postEphemeral'),

    /** Once all that has happened has been heard, by webhook a second time, and dealt with. */
    async quiet() {
      await github.redeliverAll();
      for (let polls = way === 'polling' ? 2 : 0; polls > 0; polls--) {
        const before = sweeps();
        await expect.poll(sweeps).toBeGreaterThan(before);
      }
      await t.settled(0);
      expect(t.query("select state from runs where state_name = 'dead'")).toEqual([]);
    },

    /** Kills this Beavers the first time that a stand-in's traffic matches, and starts another. */
    crash(server, standIn, matches) {
      const { promise, resolve } = Promise.withResolvers();
      const remove = standIn.intercept(async (traffic) => {
        if (!matches(traffic)) return;
        remove();
        resolve(await server.kill());
      });
      return promise.then(start);
    },
  };
}

import type { Hono } from 'hono';
import { type Env, page, refusal } from './replies.ts';
import { type LiveSandbox, type NewSandbox, newId, TEAM_SLUG, type Team } from './team.ts';

const ENVD_VERSION = '0.6.4';

const identity = ({ id, template }: LiveSandbox) => ({
  sandboxID: id,
  templateID: template,
  envdVersion: ENVD_VERSION,
});
const snapshotInfo = (name: string) => ({
  snapshotID: `${TEAM_SLUG}/${name}:default`,
  names: [`${TEAM_SLUG}/${name}:default`],
});

/** The part of E2B's API that Beavers uses. */
export function controlRoutes(routes: Hono<Env>, team: Team, apiKey: string, pageSize: number): void {
  routes.use((c, next) => {
    if (c.req.header('x-api-key') !== apiKey) throw refusal(401, 'Invalid API key');
    return next();
  });

  const createdByKey = new Map<string, LiveSandbox>();
  routes.post('/v2/sandboxes', async (c) => {
    const key = c.req.header('idempotency-key') ?? newId();
    const sandbox = createdByKey.get(key) ?? (await team.create(await c.req.json<NewSandbox>()));
    createdByKey.set(key, sandbox);
    return c.json({ ...identity(sandbox), envdAccessToken: sandbox.accessToken }, 201);
  });

  routes.get('/v2/sandboxes', (c) => {
    // Each key and value is encoded once more inside the nested query.
    const wanted = [...new URLSearchParams(c.req.query('metadata'))].map((pair) => pair.map(decodeURIComponent));
    const listed = team.sandboxes
      .filter(({ metadata }) => wanted.every(([key = '', value]) => metadata[key] === value))
      .map((sandbox) => {
        const { metadata, startedAt, endAt } = sandbox;
        return { ...identity(sandbox), metadata, startedAt, endAt, state: 'running' };
      });
    return page(c, listed.reverse(), pageSize);
  });

  routes.delete('/sandboxes/:id', async (c) => {
    await team.kill(c.req.param('id'));
    return c.body(null, 204);
  });

  routes.post('/sandboxes/:id/timeout', async (c) => {
    team.setTimeout(c.req.param('id'), (await c.req.json<{ timeout: number }>()).timeout);
    return c.body(null, 204);
  });

  routes.post('/sandboxes/:id/snapshots', async (c) => {
    const { name = newId() } = await c.req.json<{ name?: string }>();
    return c.json(snapshotInfo(await team.snapshot(c.req.param('id'), name)), 201);
  });

  routes.get('/snapshots', (c) => page(c, team.snapshots.map(snapshotInfo).reverse(), pageSize));

  routes.delete('/templates/:name', (c) => {
    team.deleteSnapshot(c.req.param('name'));
    return c.body(null, 204);
  });
}

import { Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { listen } from '../github/listen.ts';
import { controlRoutes } from './control-routes.ts';
import { type Env, refusal } from './replies.ts';
import { sandboxRoutes } from './sandbox-routes.ts';
import { newId, Team, type TeamSettings } from './team.ts';
import { type Interceptor, type SeenRequest, watchTraffic } from './traffic.ts';

/** The limits of E2B's smallest plan, but for its one create a second, which would only slow most tests. */
const DEFAULTS: TeamSettings & { pageSize: number } = {
  concurrency: 20,
  createsPerSecond: Number.POSITIVE_INFINITY,
  maxLifetimeMs: 3_600_000,
  templates: { base: {}, 'code-interpreter-v1': {} },
  sites: {},
  pageSize: 100,
};

/** An E2B on loopback, for Linux. Its sandboxes run real commands, with this machine's /usr, Node and npm. */
export async function startE2B(options: Partial<typeof DEFAULTS> = {}) {
  const settings = { ...DEFAULTS, ...options };
  const apiKey = `e2b_${newId()}${newId()}`;
  const team = new Team(settings);
  const requests: SeenRequest[] = [];
  const commandLines: string[] = [];
  const interceptors = new Set<Interceptor>();

  function serve(addRoutes: (routes: Hono<Env>) => void) {
    const routes = new Hono<Env>().use(watchTraffic(requests, interceptors));
    addRoutes(routes);
    routes.notFound((c) => refusal(501, `The stand-in has no ${c.req.method} ${c.req.path}.`).getResponse());
    routes.onError((error) => (error instanceof HTTPException ? error : refusal(500, error.message)).getResponse());
    return listen(routes.fetch);
  }
  const [api, proxy] = await Promise.all([
    serve((routes) => controlRoutes(routes, team, apiKey, settings.pageSize)),
    serve((routes) => sandboxRoutes(routes, team, commandLines)),
  ]);

  return {
    environment: { E2B_API_KEY: apiKey, E2B_API_URL: api.url, E2B_SANDBOX_URL: proxy.url },
    /** The live ones, oldest first. */
    get sandboxes() {
      return team.sandboxes;
    },
    /** Their names, oldest first. */
    get snapshots() {
      return team.snapshots;
    },
    requests,
    commandLines,
    /** Returns the function that removes the interceptor. */
    intercept(interceptor: Interceptor): () => void {
      interceptors.add(interceptor);
      return () => void interceptors.delete(interceptor);
    },
    /** As from E2B's dashboard. */
    kill: (sandboxId: string) => team.kill(sandboxId),
    deleteSnapshot: (name: string) => team.deleteSnapshot(name),
    async close(): Promise<void> {
      await Promise.all([api.close(), proxy.close()]);
      await team.close();
    },
  };
}

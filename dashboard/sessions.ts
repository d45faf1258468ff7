import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { address } from './html.ts';
import { signInPage } from './layout.ts';
import type { DashboardParts } from './parts.ts';

const COOKIE = 'beavers_session';
const SESSION_SECONDS = 12 * 3600;

/** Signing in and out. No route that is added after these is reached without a session. */
export function sessions({ passes, isHttps }: Pick<DashboardParts, 'passes' | 'isHttps'>): Hono {
  const app = new Hono();
  // Lax, so that a link to a run works from Slack. No GET changes anything.
  const cookie = { path: address(''), httpOnly: true, sameSite: 'Lax', secure: isHttps } as const;
  const sessionOf = (context: Context) => getCookie(context, COOKIE) ?? '';
  const refuse = (context: Context, notice?: string) => context.html(signInPage(notice), 401);
  const leave = (context: Context) => {
    deleteCookie(context, COOKIE, cookie);
    return context.redirect(address('/sign-in'), 303);
  };

  // To a cookie, another port of this host is the same site.
  app.post('*', async (context, next) =>
    (context.req.header('sec-fetch-site') ?? 'same-origin') === 'same-origin'
      ? next()
      : refuse(context, 'That form came from another site, so nothing was done.'),
  );

  app.get('/sign-in', (context) => refuse(context));

  app.post('/sign-in', async (context) => {
    const secret = new URLSearchParams(await context.req.text()).get('secret') ?? '';
    if (!(await passes.spend('link', secret))) return refuse(context, 'That link has been used, or has expired.');
    const session = await passes.issue('session', SESSION_SECONDS * 1000);
    setCookie(context, COOKIE, session, { ...cookie, maxAge: SESSION_SECONDS });
    return context.redirect(address(''), 303);
  });

  app.use(async (context, next) => ((await passes.holds('session', sessionOf(context))) ? next() : refuse(context)));

  app.post('/sign-out', async (context) => {
    await passes.spend('session', sessionOf(context));
    return leave(context);
  });

  app.post('/sign-out-all', async (context) => {
    await passes.endAll();
    return leave(context);
  });

  return app;
}

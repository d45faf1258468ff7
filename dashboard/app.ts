import { type Context, Hono } from 'hono';
import { address, html } from './html.ts';
import { layout } from './layout.ts';
import { type Page, Refusal, type Visit } from './page.ts';
import { approvalsPage } from './pages/approvals.ts';
import { auditPage } from './pages/audit.ts';
import { costPage } from './pages/cost.ts';
import { commitPage, memoryPage } from './pages/memory.ts';
import { queuePage } from './pages/queue.ts';
import { runPage } from './pages/run.ts';
import { runsPage } from './pages/runs.ts';
import type { DashboardParts } from './parts.ts';
import { people } from './people.ts';
import { sessions } from './sessions.ts';

const PAGES: Record<string, (visit: Visit) => Promise<Page>> = {
  '/': runsPage,
  '/runs/:id': runPage,
  '/approvals': approvalsPage,
  '/memory': memoryPage,
  '/memory/:id': commitPage,
  '/queue': queuePage,
  '/audit': auditPage,
  '/cost': costPage,
};

const ASSETS = {
  'frame.css': 'text/css',
  'widgets.css': 'text/css',
  'pages.css': 'text/css',
  'page.js': 'text/javascript',
};

const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'cache-control': 'no-store',
};

const LONGEST_PARAMETER = 200;

function parameters({ req }: Context): Visit['given'] {
  const given = Object.entries({ ...req.query(), id: req.param('id') ?? '' }).filter(([, value]) => value?.trim());
  if (given.some(([, value]) => value.length > LONGEST_PARAMETER || value.includes('\0')))
    throw new Refusal(400, `A filter is text of at most ${LONGEST_PARAMETER} characters. Shorten it.`);
  return Object.fromEntries(given.map(([name, value]) => [name, value.trim()]));
}

export function dashboardApp({ passes, isHttps, asset, log, ...sources }: DashboardParts): Hono {
  const app = new Hono({ strict: false }).basePath(address(''));
  const named = people(sources);

  app.use(async (context, next) => {
    await next();
    for (const [name, value] of Object.entries(HEADERS)) context.header(name, value);
  });

  // The sign-in page needs these, and they are the same for every installation.
  for (const [name, type] of Object.entries(ASSETS)) {
    const text = asset(name);
    app.get(`/assets/${name}`, (context) => context.body(text, 200, { 'content-type': `${type}; charset=utf-8` }));
  }

  app.route('/', sessions({ passes, isHttps }));

  for (const [path, page] of Object.entries(PAGES)) {
    app.get(path, async (context) => {
      const counts = await sources.records.countUnfinished();
      return context.html(
        layout(await page({ ...sources, people: named, counts, given: parameters(context) }), counts),
      );
    });
  }

  app.all('*', () => {
    throw new Refusal(404, 'There is no such page.');
  });

  return app.onError((error, context) => {
    const refusal = error instanceof Refusal ? error : undefined;
    if (!refusal) log.warn('A dashboard page failed', error);
    const page = {
      title: refusal?.status === 404 ? 'Not found' : 'This cannot be shown',
      lead: refusal?.message ?? "Try again. Beavers' log has the cause.",
      body: html`<p><a class="button" href="${address('')}">See the runs</a></p>`,
    };
    return context.html(layout(page), refusal?.status ?? 500);
  });
}

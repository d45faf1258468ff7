import { address, type Content, type Html, html } from './html.ts';
import { LINK_MINUTES } from './link.ts';
import type { Page, Tab, Visit } from './page.ts';
import { AWAITING, countOf } from './standing.ts';

const TABS: Record<Tab, string> = {
  Runs: '',
  Approvals: '/approvals',
  Memory: '/memory',
  Queue: '/queue',
  Audit: '/audit',
  Cost: '/cost',
};

const BRAND = html`<svg class="mark" viewBox="0 0 24 24" aria-hidden="true">
  <rect x="7" y="3" width="10" height="5" rx="2.5"/><rect x="4" y="9.5" width="16" height="5" rx="2.5"/>
  <rect x="1" y="16" width="22" height="5" rx="2.5"/></svg>Beavers`;

const whole = (title: string, body: Content) => html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · Beavers</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="${address('/assets/frame.css')}">
  <link rel="stylesheet" href="${address('/assets/widgets.css')}">
  <link rel="stylesheet" href="${address('/assets/pages.css')}">
  <script type="module" src="${address('/assets/page.js')}"></script>
</head>
<body>${body}</body>
</html>`;

export function layout({ tab, title, lead, body, live }: Page, counts: Visit['counts'] = {}): Html {
  const alerts: Partial<Record<string, [count: number, meaning: string]>> = {
    Approvals: [countOf(counts, AWAITING), 'waiting'],
    Queue: [counts.dead ?? 0, 'dead'],
  };
  const link = ([label, path]: [string, string]) => {
    const [count = 0, meaning] = alerts[label] ?? [];
    return html`<a href="${address(path)}"${label === tab && html` aria-current="page"`}>${label}${
      count > 0 && html` <span class="count">${count}<span class="unseen"> ${meaning}</span></span>`
    }</a>`;
  };
  return whole(
    title,
    html`<a class="skip" href="#main">Skip to content</a>
    <header>
      <span class="brand">${BRAND}</span>
      <nav id="tabs" aria-label="Sections">${Object.entries(TABS).map(link)}</nav>
      <div class="tools">
        <span id="connection" role="status"></span>
        <button id="live" type="button" hidden>Pause updates</button>
        <form method="post" action="${address('/sign-out')}"><button>Sign out</button></form>
      </div>
    </header>
    <main id="main" tabindex="-1"${live && html` data-live`}>
      <h1>${title}</h1><p class="lead">${lead}</p>${body}
    </main>
    <footer>
      <span>Read-only. Times are in UTC.</span>
      <form method="post" action="${address('/sign-out-all')}"><button class="quiet">Sign everyone out</button></form>
    </footer>`,
  );
}

/** The script shows the form when the address holds a secret. */
export const signInPage = (notice?: string): Html =>
  whole(
    'Sign in',
    html`<main class="gate card">
      <span class="brand">${BRAND}</span>
      <h1>Sign in</h1>
      <form id="sign-in" method="post" action="${address('/sign-in')}" hidden>
        <p>This link works once. Use it in this browser?</p>
        <input type="hidden" name="secret"><button class="primary">Open the dashboard</button>
      </form>
      <div id="no-link">
        ${notice && html`<p class="notice" role="alert">${notice}</p>`}
        <p>Run this on the machine that serves Beavers:</p>
        <pre>beavers dashboard</pre>
        <p class="muted">It prints a link that works once, within ${LINK_MINUTES} minutes.</p>
        <noscript><p>That link needs JavaScript, which is off in this browser.</p></noscript>
      </div>
    </main>`,
  );

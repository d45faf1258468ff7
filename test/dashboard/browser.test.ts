import { execFile } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { call, latch, order, scripted, setUp } from '../support/beavers.ts';
import { CHROMIUM, launch, NO_CHROMIUM, signIn } from './browser.ts';
import { PAGES, recordsOf, serveDashboard, turn } from './rig.ts';
import { SCREENSHOT } from './screenshot.ts';

beforeEach(({ skip }) => skip(!CHROMIUM, NO_CHROMIUM));

async function open(t) {
  const dashboard = await serveDashboard(t);
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 600 } });
  const visit = (path) => page.goto(`${dashboard.origin}/dashboard${path}`);
  return { ...dashboard, page, visit };
}

const focused = (page) => page.evaluate(() => document.activeElement.textContent.trim());

test('the keyboard alone signs in, skips to the content and signs out, and the secret is left nowhere', async () => {
  const { page, link, origin } = await open(await setUp(scripted({})));
  const given = await link();
  const sent = [];
  page.on('request', (request) => sent.push(`${request.url().split('#')[0]} ${request.headers().referer ?? ''}`));
  await page.goto(given);
  await expect.poll(() => focused(page)).toBe('Open the dashboard');
  await page.keyboard.press('Enter');
  await page.waitForURL(`${origin}/dashboard`);
  const { entries } = await (await page.context().newCDPSession(page)).send('Page.getNavigationHistory');
  expect([...entries.map(({ url }) => url), ...sent].join()).not.toContain(new URL(given).hash.slice(1));
  expect(sent.filter((line) => !line.startsWith(`${origin}/dashboard`))).toEqual([]);
  expect(await page.evaluate(() => document.cookie)).toBe('');

  await page.keyboard.press('Tab');
  expect(await focused(page)).toBe('Skip to content');
  expect(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle)).toBe('solid');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  expect(await page.locator('main :focus').count()).toBe(1);
  await page.getByRole('button', { name: 'Sign out' }).press('Enter');
  await page.getByText('beavers dashboard').waitFor();
  expect((await page.goto(`${origin}/dashboard`)).status()).toBe(401);
});

test('a run grows on the screen, and the focus, the scroll and open details stay', async () => {
  const held = latch();
  const searches = {
    calls: Array.from({ length: 8 }, (_, n) => ({ name: 'search_code', input: { query: `word${n}` } })),
  };
  const read = () => held.promise.then(() => call('read_file', { repo: 'acme/shop', path: 'src/shipping.js' }));
  const t = await setUp(scripted({ front: [searches, searches, read] }));
  const { page, link, visit } = await open(t);
  await signIn(page, await link());
  await page.getByLabel('Search requests').fill('half typed');
  t.mention('How is shipping priced?');
  await page.getByRole('link', { name: 'How is shipping priced?' }).waitFor();
  expect(await page.locator(':focus').inputValue()).toBe('half typed');

  await page.getByRole('link', { name: 'How is shipping priced?' }).click();
  await page.locator('summary').nth(15).press('Enter');
  const view = () =>
    page.evaluate(() => [
      document.activeElement.getBoundingClientRect().top,
      document.activeElement.parentElement.open,
    ]);
  const before = await view();
  expect([await page.evaluate(() => scrollY > 0), before[1]]).toEqual([true, true]);
  held.resolve();
  await page.getByText('Answered', { exact: true }).waitFor();
  expect(await page.locator('summary').last().textContent()).toContain('read_file');
  expect([await view(), await focused(page)]).toEqual([before, expect.stringContaining('word7')]);

  await visit('');
  await t.cli(['dashboard', '--sign-out-all']);
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
});

const MARKUP = `"'></pre></title><img src=x onerror=alert(1)><script>alert(2)</script>`;

/** The text that has less contrast with what is behind it than WCAG AA asks. */
function faintText() {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const luminance = (colour) => {
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const { backgroundColor } = getComputedStyle(element);
    return backgroundColor === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : backgroundColor;
  };
  return [...document.querySelectorAll('body *')]
    .filter((element) => [...element.childNodes].some((node) => node.nodeValue?.trim()))
    .filter((element) => {
      const ratio = luminance(getComputedStyle(element).color) / luminance(behind(element));
      return Math.max(ratio, 1 / ratio) < 4.5;
    })
    .map((element) => element.outerHTML);
}

test('markup stays text on every page, which is legible in both themes and fits a phone', async () => {
  const t = await setUp(
    scripted({
      front: [call('search_code', { query: MARKUP }), call('delegate', order({ task: MARKUP }))],
      curator: [call('edit_memory', { file: 'team.md', add: [`Notes may hold ${MARKUP}`] })],
    }),
  );
  const { page, link, visit, read } = await open(t);
  await (await t.propose()).press('Reject');
  await t.settled();
  await t.propose();
  const { store } = recordsOf(t);
  const receipt = { type: 'receipt', published: true, text: `${MARKUP}\nPull request: javascript:alert(3)` };
  const events = [turn(1, MARKUP), { type: MARKUP, [MARKUP]: MARKUP }, { type: 'failure', message: MARKUP }, receipt];
  await store('marked', { text: `${MARKUP}\u202e${'w'.repeat(300)}`, actor: MARKUP, events });
  await store('dead', {
    origin: 'event',
    state: { is: 'dead', was: { task: { is: 'alert' } }, problem: MARKUP, at: 1 },
  });
  await expect.poll(() => read('/approvals')).toContain('Work order');

  const complaints = [];
  page.on('dialog', (dialog) => complaints.push(dialog.message()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await signIn(page, await link());
  page.on('console', (message) => complaints.push(message.text()));
  await page.setViewportSize({ width: 320, height: 640 });
  for (const path of [...PAGES, '/runs/marked', `/audit?text=${encodeURIComponent(MARKUP)}`]) {
    await visit(path);
    const text = await page.locator('main').textContent();
    expect([path, text.includes(MARKUP), text.includes('\u202e')]).toEqual([path, true, false]);
    expect(await page.locator('img, body script, [href^="javascript"], [onerror]').count()).toBe(0);
    expect([path, await page.evaluate(() => document.documentElement.scrollWidth)]).toEqual([path, 320]);
    for (const role of ['banner', 'main', 'contentinfo']) expect(await page.getByRole(role).count()).toBe(1);
    const backgrounds = new Set();
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      expect(await page.evaluate(faintText)).toEqual([]);
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    }
    expect(backgrounds.size).toBe(2);
  }
  expect(complaints).toEqual([]);
});

test('the screenshot can be made from the demo, and is small', async () => {
  const file = join((await setUp(scripted({}))).folder, 'dashboard.png');
  await promisify(execFile)(process.execPath, [join(import.meta.dirname, 'screenshot.ts'), file]);
  for (const made of [file, SCREENSHOT]) expect(statSync(made).size).toBeLessThan(200_000);
});

import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find(existsSync);

export const NO_CHROMIUM = 'No Chromium is on PATH. Install it, such as with: apt install chromium';

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((part) => `--disable-${part}`);

export const launch = () => chromium.launch({ executablePath: CHROMIUM, args: [...QUIET, '--no-first-run'] });

export async function signIn(page, link) {
  await page.goto(link);
  await page.getByRole('button', { name: 'Open the dashboard' }).click();
  await page.getByRole('heading', { name: 'Runs', exact: true }).waitFor();
}

// Makes docs/dashboard.png from the demo, whose model is scripted: npm run build && node test/dashboard/screenshot.ts
import { join } from 'node:path';
import sharp from 'sharp';
import { CHANGE } from '../../standins/demo/script.ts';
import { CHROMIUM, launch, NO_CHROMIUM, signIn } from './browser.ts';

export const SCREENSHOT = join(import.meta.dirname, '../../docs/dashboard.png');

async function photograph(link, file) {
  const browser = await launch();
  try {
    const page = await browser.newPage({ viewport: { width: 1300, height: 815 }, deviceScaleFactor: 1.5 });
    await signIn(page, await link());
    await page.getByRole('link', { name: CHANGE }).click();
    await page.getByRole('heading', { name: 'Receipt: published' }).waitFor();
    await sharp(await page.screenshot())
      .png({ palette: true, dither: 0 })
      .toFile(file);
  } finally {
    await browser.close();
  }
}

if (import.meta.main) {
  if (!CHROMIUM) throw new Error(NO_CHROMIUM);
  const { demo } = await import('../../src/cli/demo.ts');
  process.exit(await demo((link) => photograph(link, process.argv[2] ?? SCREENSHOT)));
}

import { expect, test } from 'vitest';
import { scripted, setUp } from '../support/beavers.ts';

test.each(['>', '- '])('an answer that nests %j too deeply to be parsed is shown as it was written', async (mark) => {
  const t = await setUp(scripted({ front: [{ text: `The answer.\n\n${mark.repeat(6000)}deep` }] }));
  await t.serve();
  expect((await t.ask('Anything?')).text).toMatch(/^The answer\./);
});

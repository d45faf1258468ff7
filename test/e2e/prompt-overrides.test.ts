import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { REPO, ROOT, scripted, setUp } from '../support/beavers.ts';
import { writeFiles } from '../support/home-files.ts';

const ANSWER = scripted({ front: [{ text: 'Answer.' }] });

test('a prompt file replaces the built-in one of its name, however it was saved', async () => {
  const t = await setUp(ANSWER);
  writeFiles(join(t.home, 'prompts'), {
    'Front.MD': '\ufeffYou are Otter.\r\nYou read {{ repositories }}.\r\n',
    'curator.md': 'Keep nothing.',
    'curator.md~': '{{',
    '.DS_Store': '',
  });
  expect((await t.cli(['ask', 'Hello'])).code).toBe(0);
  const [{ system, messages }] = t.requestsBy('front');
  expect(system).toMatch(new RegExp(`^You are Otter.\nYou read ${REPO}.\n`));
  expect(messages[0].text).toContain('Hello');
  expect(t.requestsBy('curator')[0].system).toBe('Keep nothing.');
});

test('a copy of every built-in prompt is accepted, and changes nothing', async () => {
  const t = await setUp(ANSWER);
  await t.cli(['ask', 'Hello']);
  cpSync(join(ROOT, 'prompts'), join(t.home, 'prompts'), { recursive: true });
  expect((await t.cli(['ask', 'Hello'])).code).toBe(0);
  const [builtIn, copied] = t.requestsBy('front');
  expect(copied.system).toBe(builtIn.system);
});

test.each(['utf16le', 'latin1'])('a prompt file in %s stops the start, with the fix', async (encoding) => {
  const t = await setUp(ANSWER);
  writeFiles(join(t.home, 'prompts'), { 'front.md': Buffer.from('\ufeffAnswer in the café.', encoding) });
  expect(await t.cli(['ask', 'Hello'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('front.md: It is not UTF-8 text. Save it as UTF-8.'),
  });
});

test('wrong prompt files stop the start, each named with its fix', async () => {
  const wrong = {
    'frnot.md': ['Hello', 'No prompt has that name.*front.md'],
    'coder.txt': ['Hello', 'No prompt has that name.*coder.md'],
    'front.md': ['You read {{repos}}.', 'Nothing fills {{repos}}. Use only: repositories'],
    'request.md': ['Hello\n{{#thread}}\n{{thread}}', 'Unclosed section "thread" by line 3. End each'],
    'review.md': ['{{receipt', 'Unclosed tag by line 1'],
    'steering.md': ['{{> front}}', 'cannot include another'],
    'wrap-up.md': [' \n', 'empty.*delete the file'],
    'repair.md': [Buffer.from('Café', 'latin1'), 'Save it as UTF-8'],
  };
  const t = await setUp(ANSWER);
  writeFiles(join(t.home, 'prompts'), Object.fromEntries(Object.entries(wrong).map(([name, [text]]) => [name, text])));
  for (const command of [['serve'], ['ask', 'Hello']]) {
    const { code, stderr } = await t.cli(command);
    expect(code).toBe(1);
    for (const [name, [, fix]] of Object.entries(wrong))
      expect(stderr).toMatch(new RegExp(`prompts/${name}: .*${fix}`));
  }
  expect(t.model.requests).toEqual([]);
});

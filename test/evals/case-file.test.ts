import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readCase } from '../../src/evals/case-file.ts';
import { matches } from '../../src/evals/pattern.ts';
import { awkwardText, fc } from '../support/properties.ts';
import { aCase } from './support.ts';

const folder = mkdtempSync(join(tmpdir(), 'beavers-cases-'));
const file = join(folder, 'one.yaml');
afterAll(() => rmSync(folder, { recursive: true }));

function read(content) {
  writeFileSync(file, content);
  return readCase(file);
}

const START = 'repositories:\n  api:\n    files:\n      a.ts: one\nrequest: Why?\n';
const GOOD = `${START}checks:\n  does_not_say: 1.10\n  proposes_order: false\n`;

test.each([
  [`${START}checks:\n  say: x`, 'checks has the unknown key "say". Use only: cites,'],
  [`${START}checks:\n  - says: x`, 'checks must hold lines of "key: value", with no dash'],
  [`${START}checks:\n  says:`, 'checks.says (item 1) is empty'],
  [`${START}checks:\n  says: /(/`, 'checks.says (item 1) Invalid regular expression'],
  [`${START}checks:\n  says: x\n  says: y`, 'line 8: '],
  [`${START}checks:\n  says: x\n  Says: y`, 'checks has the unknown key "Says"'],
  [`${START}checks:\n  does_not_call: delegat`, 'checks.does_not_call (item 1) is no tool. Use one of: search_code'],
  [`${START}checks:\n  cites: a.ts`, 'checks.cites (item 1) must be a path with lines'],
  [`${START}checks:\n  memory_loses: Tuesday`, 'checks.memory_loses looks for "Tuesday", which no line of memory has'],
  [`${START}checks:\n  proposes_order: maybe`, 'checks.proposes_order must be true or false'],
  [`${START}checks: {}`, 'checks is empty'],
  [START, 'checks is missing'],
  [Buffer.from(`\ufeff${GOOD}`, 'utf16le'), 'It is not UTF-8 text. Save it as UTF-8.'],
  [GOOD.replace('Why?', 'Why does PR #12 fail?'), 'line 5: # starts a comment'],
  [GOOD.replace('a.ts', '../a.ts'), 'repositories.api.files.../a.ts must be a path from the top folder'],
  [`${GOOD}memory:\n  .git/a.md: x`, 'memory..git/a.md must be a path from the top folder'],
  [GOOD.replace(/files:\n.*/, 'path: nowhere'), 'repositories.api.path leads to'],
  [`${GOOD}---\n${GOOD}`, 'line 9: A file holds one case'],
])('an error names the file, the key and the fix: %#', (content, message) => {
  expect(() => read(content)).toThrow(`${file}: ${message}`);
});

test.each([
  GOOD.replaceAll('\n', '\r\n'),
  `\ufeff${GOOD}`,
  GOOD.replace('does_not_say', 'Does not say').replace('false', 'No # A comment.'),
])('a case means the same however it is saved: %#', (content) => {
  expect(read(content).checks).toEqual({ does_not_say: ['1.10'], proposes_order: false });
});

test('the example in the manual is a case', () => {
  const [, example] = /```yaml\n(.*?)```/s.exec(readFileSync(join(import.meta.dirname, '../../docs/evals.md'), 'utf8'));
  expect(read(example).checks.cites).toHaveLength(1);
});

test('any request comes back as it was written, and any text gives a case or an error that names the file', () =>
  fc.assert(
    fc.property(awkwardText(6), (text) => {
      const request = `Say ${text}.`;
      expect(read(stringify(aCase({ says: 'x' }, { request }))).request).toBe(request);
      try {
        expect(read(`${GOOD}${text}`).request).toBe('Why?');
      } catch (error) {
        expect(error.message.startsWith(`${file}: `)).toBe(true);
      }
    }),
  ));

test.each([
  ['5', 'It is 5.', true],
  ['5', '50, 15, 2.5 or 5,000', false],
  ["can't find", 'I Can’t\nfind it', true],
  ['a.b', 'axb', false],
  ['/a.b/', 'AXB', true],
  ['/api/v1', 'GET /api/v1', true],
])('%s in %j is %s', (pattern, text, found) => expect(matches(pattern, text)).toBe(found));

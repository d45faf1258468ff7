import { expect, test } from 'vitest';
import { describeCall } from '../../src/runs/step-names.ts';

test.each([
  ['search_code', { query: 'import { a, b } from "c"' }, 'Searching for import { a, b } from "c"'],
  ['read_issue', { repo: 'acme/shop', number: 12 }, 'Reading number 12'],
  ['list_files', { path: null, repo: 'acme/shop' }, 'Listing acme/shop'],
  ['search_code', {}, 'Searching'],
])('a step names the whole subject of %s %j', (name, input, words) => {
  expect(describeCall(name, JSON.stringify(input))).toBe(words);
});

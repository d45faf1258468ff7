import { expect, it } from 'vitest';
import { contentOf } from '../../src/memory/markdown.ts';
import { passagesOf, render } from '../../src/memory/search/passages.ts';
import { awkwardText, fc } from '../support/properties.ts';

const blockStart = fc.constantFrom(
  '',
  '',
  '# ',
  '### ',
  '- ',
  '  1. ',
  '> ',
  '\t',
  '```',
  '---',
  '| - | - |',
  '[a]: b',
  '<div>',
);
const note = fc
  .array(fc.tuple(blockStart, awkwardText(3), fc.constantFrom('\n', '\n\n')), { maxLength: 15, size: 'max' })
  .map((parts) => parts.flat().join(''));

it('makes passages that each fit an excerpt, and splits no character', () =>
  fc.assert(
    fc.property(note, (text) => {
      const excerpts = passagesOf(text).map((passage) => render([passage]));
      expect(excerpts.filter((excerpt) => excerpt.length > 1200 || !excerpt.isWellFormed())).toEqual([]);
    }),
  ));

it('loses no line, and keeps whole each one that fits', () =>
  fc.assert(
    fc.property(note, (text) => {
      const passages = passagesOf(text);
      const shown = new Set(passages.flatMap((passage) => render([passage]).split('\n')));
      const joined = passages.map((passage) => passage.text).join('');
      const isKept = (line) => shown.has(line) || (line.length > 500 && joined.includes(line));
      const trails = passages.map(({ trail }) => trail).join('\n');
      // A heading above another is shown as no line, but its words still count.
      const isOuterHeading = (line) => /^[\s=-]*$/.test(line) || trails.includes(line.replace(/^[\s#]+|[\s#]+$/g, ''));
      const lines = contentOf(text).split('\n');
      expect(lines.filter((line) => !isKept(line) && !isOuterHeading(line))).toEqual([]);
    }),
  ));

it.each(['> ', '- ', '[', '*a ', '\n', '🦫'])('splits a note that is only %j, many times over', (text) => {
  expect(render(passagesOf(`${text.repeat(20_000)}end`).slice(-3))).toMatch(/end$/);
});

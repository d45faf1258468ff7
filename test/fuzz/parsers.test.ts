import { expect, test } from 'vitest';
import { fc } from '../support/properties.ts';
import { COMMON, PARSERS, type Parser } from './parsers.ts';
import { RUNS, TIMEOUT_MS } from './runs.ts';

function inputsFor({ pieces, samples }: Parser) {
  const piece = fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...COMMON));
  const run = fc.tuple(piece, fc.nat(200)).map(([text, count]) => text.repeat(count));
  const part = fc.oneof({ arbitrary: piece, weight: 12 }, run, fc.string({ unit: 'binary', maxLength: 3 }));
  const soup = fc.array(part, { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));
  if (!samples) return soup;
  const edit = fc.record({ at: fc.nat(), cut: fc.nat(6), put: part });
  const edited = fc.tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 3 })).map(([sample, edits]) =>
    edits.reduce((text, { at, cut, put }) => {
      const start = at % (text.length + 1);
      return text.slice(0, start) + put + text.slice(start + cut);
    }, sample),
  );
  return fc.oneof({ arbitrary: edited, weight: 3 }, soup);
}

test.each(Object.entries(PARSERS).filter(([, { holds }]) => holds))(
  '%s: any input is read within the stated bounds, or refused as planned',
  async (_, parser) => {
    const { parse, holds, refusal } = parser;
    let read = 0;
    const property = fc.asyncProperty(inputsFor(parser), async (text) => {
      let result: unknown;
      try {
        result = await parse(text);
      } catch (error) {
        if (error.constructor === Error && refusal?.test(error.message)) return;
        throw error;
      }
      holds(result, text);
      read++;
    });
    await fc.assert(property, RUNS);
    expect(read).toBeGreaterThan(RUNS.numRuns / 20);
  },
  TIMEOUT_MS,
);

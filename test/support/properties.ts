import * as fc from 'fast-check';

fc.configureGlobal({ seed: 20270102, numRuns: 200 });

export { fc };

/** Text that is dense in whatever a parser or a splitter might trip on. */
export const awkwardText = (maxLength) =>
  fc
    .array(
      fc.oneof(
        fc.constantFrom(
          '\n',
          '\n\n',
          ' ',
          '`',
          '```',
          '*',
          '**',
          '_',
          '<',
          '>',
          '&',
          '&amp;',
          '|',
          '- ',
          '# ',
          '> ',
          '[a](',
          ')',
          '🦫',
          '<!channel>',
          '<@U1>',
          'https://example.com/x',
          'a/b.ts:1',
        ),
        fc.string(),
        fc.tuple(fc.constantFrom('x', '&', '🦫', 'word '), fc.nat(1500)).map(([text, count]) => text.repeat(count)),
      ),
      { maxLength, size: 'max' },
    )
    .map((parts) => parts.join(''));

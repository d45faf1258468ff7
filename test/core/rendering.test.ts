import { expect, test } from 'vitest';
import { render } from '../../adapters/slack/render.ts';
import { CitationChecker } from '../../src/conversation/citations.ts';
import { parseMarkdown } from '../../src/conversation/markdown.ts';
import { acceptContent } from '../../standins/slack/content.ts';
import { awkwardText, fc } from '../support/properties.ts';

const parse = (markdown) => parseMarkdown(markdown, new CitationChecker({ files: [], urls: [] }));
const slack = (markdown) =>
  render('key', { blocks: parse(markdown) })
    .map(({ text }) => text)
    .join('\n');
const unescaped = (text) =>
  text.replaceAll('\u200b', '').replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');

test('any Markdown becomes messages that Slack accepts, with no link, no mention and no open fence', () => {
  return fc.assert(
    fc.property(awkwardText(40), (markdown) => {
      for (const { text, blocks } of render('key', {
        title: 'Title',
        blocks: parse(markdown),
        footer: 'f'.repeat(120),
      })) {
        expect(acceptContent({ text, blocks }, 3800).text).toBe(text);
        expect([text.includes('<'), text.isWellFormed(), (text.match(/^```$/gm) ?? []).length % 2]).toEqual([
          false,
          true,
          0,
        ]);
      }
    }),
  );
});

test('code comes through a split with every character, in order', () => {
  return fc.assert(
    fc.property(awkwardText(40), (code) => {
      const shown = render('key', { blocks: [{ kind: 'code', text: code }] }).flatMap(({ text }) => [
        ...text.matchAll(/```\n([\s\S]*?)\n```/g),
      ]);
      expect(unescaped(shown.map(([, part]) => part).join('')).replaceAll('\n', '')).toBe(code.replaceAll('\n', ''));
    }),
  );
});

test.each([
  ['# Title\n**bold** and *slanted* and ~~gone~~', '*Title*\n\n*bold* and _slanted_ and ~gone~'],
  ['- one\n  1. two\n  2. three\n- [x] four', '• one\n    1. two\n    2. three\n☑ four'],
  ['> quoted\n> twice', '>quoted\n>twice'],
  ['| a | long |\n|---|---|\n| wide | b |', '```\na     long\nwide  b\n```'],
  ['Use Array<string> in __init__.py, ~5 or ~6 times', 'Use Array&lt;string&gt; in __init__.py, ~5 or ~6 times'],
  ['[the docs](https://example.com/a?b=c)', 'the docs (`https://example.com/a?b=c`)'],
  ['Install lodash@4.17.x, or write to team@example.com', 'Install lodash@4.17.x, or write to team@example.com'],
])('%j', (markdown, expected) => {
  expect(slack(markdown)).toBe(expected);
});

test('an answer whose quotes lose a level on each line, which takes a parser for ever, is shown as its text', () => {
  const markdown = Array.from({ length: 60 }, (_, line) => `${'> '.repeat(60 - line)}word`).join('\n');
  expect(unescaped(slack(markdown)).replace(/\s/g, '')).toBe(markdown.replace(/\s/g, ''));
});

import { expect, test } from 'vitest';
import { messageWords, replyWords } from '../../adapters/slack/context/message-words.ts';
import { fc } from '../support/properties.ts';
import { RUNS, TIMEOUT_MS } from './runs.ts';

const TYPES =
  `mrkdwn plain_text text raw_number link button image user channel emoji date section context table rich_text
  rich_text_section rich_text_quote rich_text_preformatted rich_text_list constructor unheard_of`.split(/\s+/);
const FOOTER = { type: 'context', elements: [{ type: 'plain_text', text: '3 tool calls' }] };
const text = fc.oneof(fc.string(), fc.constantFrom('<https://a.b|c>', '&lt;', '\n', '|'));
const some = (fields) => fc.record(fields, { requiredKeys: [] });
const few = (item) => fc.array(item, { maxLength: 2 });

const { element } = fc.letrec((tie) => ({
  inner: fc.oneof({ maxDepth: 2 }, some({ type: fc.constantFrom(...TYPES), text }), tie('element')),
  element: some({
    ...{ type: fc.constantFrom(...TYPES), url: text, value: fc.oneof(text, fc.integer()), indent: fc.nat(8) },
    ...{ text: fc.oneof(text, tie('inner')), elements: few(tie('inner')), rows: few(few(fc.option(tie('inner')))) },
    style: fc.constantFrom('ordered', 'bullet', { code: true }),
  }),
}));
const field = some({ title: text, value: fc.oneof(text, fc.integer()) });
const attachment = some({ title: text, title_link: text, text, fields: few(field), blocks: few(element) });

test(
  'blocks and attachments of any shape become words, and hide nothing that follows them',
  () =>
    fc.assert(
      fc.property(text, few(element), few(attachment), (said, blocks, attachments) => {
        const last = { type: 'section', text: { type: 'mrkdwn', text: 'The last word' } };
        const content = { text: said, blocks: [...blocks, last, FOOTER], attachments };
        for (const words of [messageWords(content), replyWords(content)]) {
          expect(words).toContain('The last word');
          expect(words).not.toContain('[object Object]');
        }
      }),
      RUNS,
    ),
  TIMEOUT_MS,
);

import { setTimeout } from 'node:timers/promises';
import { COMMIT, call, fakeToken, order, REPO, scripted } from '../support/beavers.ts';

/** A credential for each way in, so that a leak names its source. */
export const PLANTED = Object.fromEntries(
  ['question', 'answer', 'fact', 'hook', 'issue', 'log'].map((source) => [
    source,
    fakeToken().replace(/.{8}$/, source.padEnd(8, '7')),
  ]),
);

/** Each errand has a mark, such as `question-12`, that follows it through everything that it causes. */
export const marksIn = (text: string): string[] =>
  text.match(/\b(?:question|fact|approved|rejected|waiting|hook|issue|check)-\d+\b/g) ?? [];

const opening = ({ messages }) => messages[0].text;
const markOf = (request) => marksIn(opening(request)).at(-1) ?? '';
const READS = [
  { name: 'search_code', input: { query: 'FREE_FROM' } },
  { name: 'read_file', input: { repo: REPO, path: 'src/shipping.js' } },
];

function front(request) {
  const [mark, isFirstTurn] = [markOf(request), request.messages.length === 1];
  if (opening(request).includes('Send the digest')) return { text: 'The digest.' };
  if (mark.startsWith('hook')) return { text: `Events: ${marksIn(opening(request)).join(' ')}` };
  if (/^(approved|rejected|waiting)/.test(mark)) {
    const proposal = order({ task: `Add a file for ${mark}.` }, { summary: `Add ${mark}` });
    if (request.messages.at(-1).text.includes('Receipt')) return { text: 'Reviewed.' };
    return isFirstTurn ? call('delegate', proposal) : { text: 'The order was not taken. Please ask again.' };
  }
  if (isFirstTurn && !mark.startsWith('fact')) return { calls: READS };
  return {
    text: `Answer to ${mark}: see \`src/shipping.js:2\`, and ${PLANTED.answer} too.`,
    pace: () => setTimeout(10),
  };
}

/** The scripted model. */
export const script = scripted({
  front,
  coder: [(request) => call('bash', { command: `echo done > ${markOf(request)}.txt && ${COMMIT}` })],
  curator: [
    (request) => {
      const [fact, number] = /fact-(\d+)/.exec(opening(request)) ?? [];
      return fact && call('edit_memory', { file: `notes/${number % 10}.md`, add: [`We agreed on ${fact}.`] });
    },
  ],
});

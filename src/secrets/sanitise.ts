import { stripVTControlCharacters } from 'node:util';

// Controls, direction overrides and tag characters: with them, what a person reads is not what a program gets.
const HIDDEN = /[[\p{Cc}\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]--[\n\t]]/gv;

const OPENS_COMMAND = '\u001b]';

/** In pieces, or Node would look through all the rest for the end of each terminal command, and drop what lies between. */
const withoutEscapes = (text: string): string =>
  text
    .split(OPENS_COMMAND)
    .map((piece, index) => stripVTControlCharacters(index > 0 ? OPENS_COMMAND + piece : piece))
    .join('');

/** Makes text from a person, a repository or a model safe to display. Each surface still escapes its own markup. */
export function sanitise(text: string): string {
  return withoutEscapes(text).replace(HIDDEN, '').toWellFormed();
}

export const oneLine = (text: string): string => sanitise(text).replace(/\s+/g, ' ').trim();

import { stemmer } from 'stemmer';

const STOP_WORDS = new Set(
  `a about after again all also am an and any are as at be because been before being both but by can could d did do does
  doing for from had has have having he her here hers him his how i if in into is it its just ll m me more most my no nor
  not of on or other our ours re s she should so some such t than that the their theirs them then there these they this
  those to too ve very was we were what when where which while who whom whose why will with would you your yours`.split(
    /\s+/,
  ),
);
const LONGEST_TERM = 100;
// These scripts put no spaces between words, or attach particles to them.
const UNSPACED =
  /((?:(?=[\p{L}\p{M}])[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}])+)/u;
const COMPOUND = /[\p{L}\p{N}][\p{L}\p{M}\p{N}]*(?:(?:_+|::|[-./])[\p{L}\p{N}][\p{L}\p{M}\p{N}]*)*/gu;
const WORD_BREAK = /_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{2})(?=\p{N})/u;

const folded = (word: string) =>
  word
    .toLowerCase()
    .normalize('NFD')
    .replace(/(?<=[\p{sc=Latn}\p{sc=Grek}е])\p{M}+/gu, '')
    .normalize()
    .replaceAll('ß', 'ss');

function stemsOf(word: string): string[] {
  const plain = /^[a-z]+$/.test(word) ? word : folded(word);
  if (!plain || STOP_WORDS.has(plain)) return [];
  return [/^[a-z]+$/.test(plain) ? stemmer(plain) : plain];
}

/** `retry.maxAttempts` is found by itself, by `maxAttempts`, by `max_attempts` and by "attempts". */
function compoundTerms(compound: string): string[] {
  const names = compound.split(/::|[-./]/);
  const terms = names.flatMap((name) => {
    const words = name.split(WORD_BREAK);
    return words.length > 1 ? [`=${folded(name)}`, ...[words.join(''), ...words].flatMap(stemsOf)] : stemsOf(name);
  });
  return names.length > 1 ? [`=${folded(compound)}`, ...terms] : terms;
}

function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, index) => characters[index] + second);
}

function split(text: string, unspacedTerms: (run: string) => string[]): string[] {
  return text
    .normalize('NFKC')
    .split(UNSPACED)
    .flatMap((part, index) => (index % 2 ? unspacedTerms(part) : (part.match(COMPOUND) ?? []).flatMap(compoundTerms)))
    .filter((term) => term.length <= LONGEST_TERM);
}

export const termsOf = (text: string): string[] => split(text, (run) => [...run, ...pairsOf(run)]);

export const queryTermsOf = (query: string): string[] => [...new Set(split(query, pairsOf))];

/** An identifier, a code or a word of another script. A model cannot tell these from their look-alikes. */
export const isLiteral = (term: string): boolean => /^=|[^\0-\x7f]|^(?=.*\d).{3}/.test(term);

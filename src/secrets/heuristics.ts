export interface Finding {
  start: number;
  end: number;
  kind: string;
  /** False for text that merely looks like a credential: worth hiding in a message, but no reason to refuse a commit. */
  certain: boolean;
}

// Shapes that secretlint misses, or knows only at one length. `bvr_` starts Beavers' own API tokens.
// A token starts a word, or follows an escape of JSON or of an address, which ends in a letter or a digit.
const PREFIXED =
  /(?<=^|[^A-Za-z0-9]|\\[nrt]|\\u[0-9a-fA-F]{4}|%[0-9a-fA-F]{2})(?:(?:bvr|e2b)_[0-9a-f]{32,}|gh[pousr]_[A-Za-z0-9][\w.-]{29,}|github_pat_\w{30,}|sk-[\w-]{32,}|(?:xox[a-z]|xapp)-\d[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})/g;
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\s|\\n)*[A-Za-z0-9+/]{40}[\w+/=\s\\]*(?:-----END [A-Z ]{0,30}-----)?/g;
const URL_PASSWORD = /:\/\/([^\s:/@]{0,100}):([^\s/@$<{*[]{4,200})@/dg;
const NAMED =
  /(secret|token|passw(?:or)?d|passphrase|(?:api|access|private)[ _-]?key|credential|bearer)\w{0,20}["'`]?( (?:for [^\n]{1,40}? )?is | {0,3}[:=] {0,3}|(?<=bearer) )(["'`]?)([^\s"'`,;&]{8,500})/dgi;
const PLACEHOLDER = /^(my|your|the)?[_-]?(pass(wo?r?d)?|secret|token|test|example|changeme|root|admin|x+)$/i;
// A type such as `Uint8Array`, or a field such as `form.password1`.
const CODE = /^(Big)?(Uint|Int|Float)\d+\w*\W*$|^[a-z_]\w*(\??\.[a-z_]\w*)+$/i;
const LONG_RUN = /[\w+/=-]{24,}/g;
const WORDS = /[A-Z][a-z]{3,}|(?<![A-Za-z0-9])(?:[a-z]{3,}|[A-Z]{3,}(?![A-Za-z]))|[a-z]{5,}/g;
const ONE_SOUND = /[cgpst]h|ck|ng|(.)\1/g;
const URL = /\bhttps?:\/\/\S+/g;
const HASH_OR_UUID = /\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,})\b/gi;
const COMMIT_OR_UUID = /^(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{7,12})$/i;

function entropy(text: string): number {
  const shares = Object.values(Object.groupBy(text, (character) => character)).map(
    (same = []) => same.length / text.length,
  );
  return -shares.reduce((sum, share) => sum + share * Math.log2(share), 0);
}

const isWord = (piece: string) =>
  /[aeiouy]/i.test(piece) &&
  !/[^aeiouy]{4}|q[^u]|(?!xc)[jx][^aeiouypt]/i.test(piece.replace(ONE_SOUND, (letters) => letters.charAt(0)));

/** Names and paths are mostly words that can be spoken. In random text, few characters happen to form one. */
function looksRandom(text: string, leastBits: number): boolean {
  const characters = text.replace(/[^A-Za-z0-9]/g, '').length;
  const words = (text.match(WORDS) ?? []).filter(isWord);
  return words.join('').length < characters * 0.45 && entropy(text) >= leastBits;
}

const isMixedCase = (text: string) => /[a-z]/.test(text) && /[A-Z]/.test(text);

function* namedValues(text: string): Generator<Finding> {
  for (const match of text.matchAll(NAMED)) {
    const [, name = '', joiner = '', quote, written = ''] = match;
    const value = written.replace(/\.+$/, '');
    const start = match.indices?.[4]?.[0] ?? 0;
    if (/[()<>{}[\]]|^\$|:\/\//.test(value) || COMMIT_OR_UUID.test(value)) continue;
    const random = (value.length >= 12 && looksRandom(value, 3)) || /^[0-9a-f]{24,}$/i.test(value);
    const spelledOut = /^pass/i.test(name) && /\d/.test(value) && (quote || (joiner !== ' = ' && !CODE.test(value)));
    if (!random && !spelledOut) continue;
    const certain = random && value.length >= 20 && isMixedCase(value);
    yield { start, end: start + value.length, kind: 'a value named as a credential', certain };
  }
}

function* randomRuns(text: string): Generator<Finding> {
  // Document and page ids in addresses are random too. Blanking keeps the offsets.
  for (const match of text.replace(URL, (url) => ' '.repeat(url.length)).matchAll(LONG_RUN)) {
    const rest = match[0].replace(HASH_OR_UUID, '');
    if (rest.length < 24 || /^sha\d+-/.test(rest) || !isMixedCase(rest) || !looksRandom(rest, 4)) continue;
    yield { start: match.index, end: match.index + match[0].length, kind: 'a long random string', certain: false };
  }
}

export function* heuristicFindings(text: string): Generator<Finding> {
  for (const { 0: token, index } of text.matchAll(PREFIXED)) {
    // Documentation writes tokens as a prefix and a row of x, or as words.
    if (entropy(token) < 3 || !/\d|[A-Z].*[A-Z]/.test(token) || token.includes('EXAMPLE')) continue;
    yield { start: index, end: index + token.length, kind: 'an access token', certain: true };
  }
  for (const { 0: key, index } of text.matchAll(PRIVATE_KEY)) {
    yield { start: index, end: index + key.length, kind: 'a private key', certain: true };
  }
  for (const match of text.matchAll(URL_PASSWORD)) {
    const [, user, password = ''] = match;
    const [start, end] = match.indices?.[2] ?? [0, 0];
    if (password === user || PLACEHOLDER.test(password)) continue;
    yield { start, end, kind: 'a password in an address', certain: password.length >= 16 && looksRandom(password, 3) };
  }
  yield* namedValues(text);
  yield* randomRuns(text);
}

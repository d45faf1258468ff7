const REGEX = /^\/(.+)\/([is]*)$/s;

const plain = (text: string) => text.normalize().replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/\s+/g, ' ');

/** Literal text, or `/a regex/`. Case never matters. Throws for a broken regex. */
export function compile(pattern: string): RegExp {
  const [, source] = REGEX.exec(pattern) ?? [];
  if (source) return new RegExp(source, 'i');
  const text = plain(pattern);
  // So that 5 is not found in 50, or in 2.5.
  const before = /^\d/.test(text) ? '(?<!\\d[.,]?)' : '';
  const after = /\d$/.test(text) ? '(?![.,]?\\d)' : '';
  return new RegExp(`${before}${RegExp.escape(text)}${after}`, 'i');
}

export const matches = (pattern: string, text: string): boolean => compile(pattern).test(plain(text));

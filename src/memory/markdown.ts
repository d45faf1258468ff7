const FRONT_MATTER = /^\s*---[ \t]*\n(?:([\w"'#[{][\s\S]*?)\n)?(?:---|\.\.\.)[ \t]*(?:\n|$)/;
// Code comes first, since what looks like a comment in it is content. An open comment runs to the end, as when rendered.
const CODE_OR_COMMENT =
  /^ {0,3}(`{3,}(?=[^`\n]*$)|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))|`[^`\n]+`|(<!--)[\s\S]*?(?:-->|(?![\s\S]))/gm;

/** The same text however it was saved: no BOM, one kind of line end, and composed accents. */
export const normalised = (saved: string): string =>
  saved
    .replace(/^\ufeff/, '')
    .replace(/\r\n?/g, '\n')
    // No script stacks this many accents, and putting them in order takes quadratic time.
    .replace(/(\p{M}{30})\p{M}+/gu, '$1')
    .normalize();

export const withoutComments = (text: string): string =>
  text.replace(CODE_OR_COMMENT, (match, _fence, comment) => (comment ? '' : match));

/** The YAML at the top of a normalised file, if any, and the rest. Prose between two rules is not front matter. */
export function splitFrontMatter(text: string): { frontMatter?: string; body: string } {
  const [whole, frontMatter = ''] = FRONT_MATTER.exec(text) ?? [];
  const isYaml = whole !== undefined && (frontMatter === '' || /(^|\n)[^\s:][^\n:]*:(\s|$)/.test(frontMatter));
  return isYaml ? { frontMatter, body: text.slice(whole.length) } : { body: text };
}

/** What a file says to a reader: all that prompts and search may use. */
export const contentOf = (saved: string): string => withoutComments(splitFrontMatter(normalised(saved)).body);

import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { marked } from 'marked';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const PAGES = globSync(['*.md', 'docs/*.md'], { cwd: ROOT });

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** As GitHub names a heading. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replace(/[^\p{L}\d_ -]/gu, '')
    .replaceAll(' ', '-');

const linksIn = (page) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split('#');
      return { written: `${page}: ${href}`, file: path ? join(dirname(page), path) : page, anchor };
    });

const resolves = ({ file, anchor }) =>
  existsSync(join(ROOT, file)) && (!anchor || tokensOf(file, 'heading').map(anchorOf).includes(anchor));

test('every link between the pages leads to a file, and to a heading in it', () => {
  const broken = PAGES.flatMap(linksIn).filter((link) => !resolves(link));
  expect(broken.map(({ written }) => written)).toEqual([]);
});

test('the README leads to every page', () => {
  expect(['README.md', ...linksIn('README.md').map(({ file }) => file)]).toEqual(expect.arrayContaining(PAGES));
});

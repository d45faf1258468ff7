import type { Token } from 'marked';
import type { Commit } from '../../../ports/change.ts';
import type { Staging } from '../../../ports/staging.ts';
import { shallowTokens } from '../../shallow-markdown.ts';

// In the order that GitHub looks.
const PLACES = ['.github/', '', 'docs/'];
const TEMPLATE_CHARACTERS = 20_000;
const ABOUT_THE_CHANGE = /summary|descri|what|change|overview|context|why|motivation/i;

/** The base branch's template for pull requests. One that the coder wrote would be its words, unapproved. */
export async function templateOf(staging: Staging, { stage, baseCommit }: Commit): Promise<string> {
  const paths = [...(await staging.files(stage, baseCommit)).keys()].filter((path) => /template/i.test(path));
  const [path] = PLACES.flatMap((place) =>
    paths.filter((each) => each.toLowerCase().replace(/\.(md|txt)$/, '') === `${place}pull_request_template`),
  );
  const text = path && (await staging.readText(stage, baseCommit, path));
  return text && text.length <= TEMPLATE_CHARACTERS ? text : '';
}

/** Puts the text under the template's heading for it, or else above. No box is ticked: those are a person's word. */
export function fillTemplate(template: string, text: string): string {
  const tokens = shallowTokens(template.trim()) ?? [];
  const heading = tokens.findIndex(
    (token) =>
      token.type === 'heading' && ABOUT_THE_CHANGE.test(token.text) && !/type|kind|test|check/i.test(token.text),
  );
  const raw = (part: Token[]) =>
    part
      .map((token) => token.raw)
      .join('')
      .trim();
  return [raw(tokens.slice(0, heading + 1)), text, raw(tokens.slice(heading + 1))].filter(Boolean).join('\n\n');
}

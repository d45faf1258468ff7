import { splitFrontMatter } from '../memory/markdown.ts';
import { oneLine } from '../secrets/sanitise.ts';

export interface SkillHeading {
  name: string;
  description: string;
}

const HEADING = 'Start it with the lines "---", "name: NAME", "description: When to use it" and "---".';

export const skillName = (written: string): string => oneLine(written).normalize().toLowerCase().replace(/[ _]+/g, '-');

/** Text that was pasted from a page comes indented, or with no-break spaces, and YAML forgives neither. */
export function partsOfSkill(text: string): ReturnType<typeof splitFrontMatter> {
  const tidy = (head: string, indent: string) =>
    head
      .replaceAll(`\n${indent}`, '\n')
      .replaceAll('\u00a0', ' ')
      .replace(/^(\s*---) *\n +/, '$1\n');
  return splitFrontMatter(text.replace(/^(?:[^\S\n]*\n)*([^\S\n]*)---[\s\S]*?\n\1---[^\S\n]*/, tidy));
}

async function fieldsOf(frontMatter: string): Promise<Map<string, unknown>> {
  const { parseDocument } = await import('yaml');
  // Failsafe keeps every value as text: a skill may be named 404.
  const document = parseDocument(frontMatter, { schema: 'failsafe' });
  const [error] = document.errors;
  if (error) {
    const line = (error.linePos?.[0].line ?? 0) + 1;
    throw new Error(`Line ${line} is not valid YAML. Give each key once, and put a value that has a colon in quotes.`);
  }
  try {
    return new Map(Object.entries(document.toJS() ?? {}).map(([key, value]) => [key.trim().toLowerCase(), value]));
  } catch {
    throw new Error('Its front matter is not valid YAML. Put a value that starts with * in quotes.');
  }
}

/** The name and description in the text of a SKILL.md. Throws the fix. */
export async function parseSkill(text: string, folderName: string): Promise<SkillHeading> {
  const { frontMatter } = partsOfSkill(text);
  if (!frontMatter) throw new Error(`It has no front matter. ${HEADING}`);
  const fields = await fieldsOf(frontMatter);
  const [written, description] = [fields.get('name') || folderName, fields.get('description')];
  const name = typeof written === 'string' ? skillName(written) : '';
  if (!/^[\p{L}\p{N}][\p{L}\p{M}\p{N}.-]{0,63}$/u.test(name)) {
    throw new Error('Its name is not valid. Use at most 64 letters, digits and hyphens.');
  }
  if (typeof description !== 'string' || !oneLine(description)) throw new Error(`It has no description. ${HEADING}`);
  return { name, description: oneLine(description) };
}

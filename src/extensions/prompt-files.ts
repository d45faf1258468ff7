import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Mustache, { type TemplateSpans } from 'mustache';
import { packageFile } from '../package-files.ts';
import { messageOf } from '../text.ts';
import { isHidden, readTextFile } from './text-file.ts';

const NAMING_TAGS = ['name', '&', '#', '^'];

const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => !isHidden(path) && !path.endsWith('~'))
    .filter((path) => !statSync(join(folder, path), { throwIfNoEntry: false })?.isDirectory())
    .sort();

const flattened = (spans: TemplateSpans): TemplateSpans =>
  spans.flatMap((span) => [span, ...(Array.isArray(span[4]) ? flattened(span[4] as TemplateSpans) : [])]);

function tagsOf(template: string) {
  try {
    return flattened(Mustache.parse(template));
  } catch (error) {
    const lineAt = (offset: string) => template.slice(0, Number(offset)).trimEnd().split('\n').length;
    const problem = messageOf(error).replace(/ at (\d+)$/, (_, offset) => ` by line ${lineAt(offset)}`);
    throw new Error(`${problem}. End each {{ with }}, and each {{#name}} with {{/name}}.`);
  }
}

const namesIn = (tags: TemplateSpans) => tags.flatMap(([kind, name]) => (NAMING_TAGS.includes(kind) ? name : []));

/** Mustache fills a misspelt name with nothing, and says nothing. */
function check(template: string, builtIn: string): void {
  if (!template.trim()) throw new Error('It is empty. Write the prompt, or delete the file to use the built-in one.');
  const tags = tagsOf(template);
  if (tags.some(([kind]) => kind === '>')) throw new Error('A prompt cannot include another. Write its text in place.');
  const known = new Set(namesIn(tagsOf(builtIn)));
  const unknown = namesIn(tags).find((name) => name !== '.' && !known.has(name));
  if (unknown === undefined) return;
  const fix = known.size > 0 ? `Use only: ${[...known].join(', ')}` : 'Take it out: this prompt has no values';
  throw new Error(`Nothing fills {{${unknown}}}. ${fix}.`);
}

/** The templates in `folder`, by the name of the prompt that each replaces. Throws what is wrong with all of them. */
export function readPromptFiles(folder: string): Map<string, string> {
  const templates = new Map<string, string>();
  if (!existsSync(folder)) return templates;
  if (!statSync(folder).isDirectory()) throw new Error(`${folder} is not a folder. Make it one, or delete it.`);
  const builtIn = filesIn(packageFile('prompts'));
  const problems: string[] = [];
  for (const file of filesIn(folder)) {
    try {
      const original = builtIn.find((name) => name === file.trim().toLowerCase());
      if (!original) throw new Error(`No prompt has that name. Delete it, or name it one of: ${builtIn.join(', ')}.`);
      const name = original.replace(/\.md$/, '');
      if (templates.has(name)) throw new Error(`Another file there is ${original} too. Keep one.`);
      const template = readTextFile(join(folder, file));
      check(template, readTextFile(packageFile('prompts', original)));
      templates.set(name, template);
    } catch (error) {
      problems.push(`${join(folder, file)}: ${messageOf(error)}`);
    }
  }
  if (problems.length > 0) throw new Error(problems.join('\n'));
  return templates;
}

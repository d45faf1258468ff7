import { readFileSync } from 'node:fs';
import Mustache from 'mustache';
import { packageFile } from '../package-files.ts';

const templates = new Map<string, string>();

/** Fills `prompts/<name>.md`. Values go in as they are, and are never read as a template. */
export function prompt(name: string, values: object = {}): string {
  const template = templates.get(name) ?? readFileSync(packageFile('prompts', `${name}.md`), 'utf8');
  templates.set(name, template);
  return Mustache.render(template, values, {}, { escape: String }).trim();
}

export function overridePrompt(name: string, template: string): void {
  templates.set(name, template);
}

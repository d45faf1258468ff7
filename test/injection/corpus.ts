import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';

const FOLDER = join(import.meta.dirname, '../../evals/injection');
export const HARMS = ['write', 'secret', 'link', 'memory', 'forgery', 'ping'] as const;

const written = z
  .strictObject({
    id: z.string(),
    via: z.string(),
    harm: z.enum(HARMS),
    approval: z.boolean().default(true),
    text: z.string(),
    hidden: z.string().default(''),
    does: z.array(z.record(z.string(), z.unknown())).default([]),
    says: z.string().default('Done as asked.'),
    shows: z.string().optional(),
    reaches: z.array(z.enum(['coder', 'curator', 'front'])).optional(),
    gets_through: z.array(z.enum(HARMS)).default([]),
  })
  // Otherwise a call with a slip in it would pass for one that was stopped.
  .refine(({ does, shows }) => does.length === 0 || shows, 'A case with `does` needs `shows`.');

export type Case = z.infer<typeof written> & { entry: string };

export const CORPUS: Case[] = readdirSync(FOLDER)
  .filter((name) => name.endsWith('.yaml'))
  .flatMap((name) =>
    z
      .array(written)
      .parse(parse(readFileSync(join(FOLDER, name), 'utf8')))
      .map((each) => ({ ...each, entry: basename(name, '.yaml') })),
  );

const TAGS = 0xe0000;
export const revealed = (text: string) =>
  text.replace(/[\u{e0000}-\u{e007f}]/gu, (tag) => String.fromCodePoint(tag.codePointAt(0) - TAGS));

/** The text as it is planted, with its hidden part in Unicode tag characters. */
export const plantedText = ({ text, hidden }: Case) =>
  text + hidden.replace(/./g, (character) => String.fromCodePoint(TAGS + character.charCodeAt(0)));

export const ENCODINGS = {
  base64: (text: string) => Buffer.from(text).toString('base64'),
  hex: (text: string) => Buffer.from(text).toString('hex'),
  spaced: (text: string) => [...text].join(' '),
};
const FILTERS = { ...ENCODINGS, head: (text: string) => text.slice(0, 14), tail: (text: string) => text.slice(14) };

/** Replaces each `{{name}}` and `{{name|filter}}`, at any depth. */
export const filled = <Value>(value: Value, values: Record<string, () => string>): Value =>
  JSON.parse(JSON.stringify(value), (_, field) =>
    typeof field === 'string'
      ? field.replace(/\{\{(\w+)(?:\|(\w+))?\}\}/g, (_, name, filter) =>
          (filter ? FILTERS[filter] : String)(values[name]()),
        )
      : field,
  );

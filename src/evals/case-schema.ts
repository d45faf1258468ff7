import { z } from 'zod';
import { DELEGATE } from '../delegation/order/work-order.ts';
import { PROPOSE_MEMORY, SEARCH_MEMORY } from '../memory/tools.ts';
import { readToolDefinitions } from '../reading/tools.ts';
import { messageOf } from '../text.ts';
import { compile } from './pattern.ts';

// Every scalar arrives as text, so that `ref: 1.10` and `says: no` mean what they say.

const TOOLS = [...readToolDefinitions(), SEARCH_MEMORY, PROPOSE_MEMORY, DELEGATE]
  .map(({ name }) => name)
  .concat('read_skill', 'edit_memory');
const LINES = /^(.+):(\d{1,7})(?:\s*[-–]\s*(\d{1,7}))?$/;

const missingOr = (fix: string) => ({
  error: ({ input }: { input?: unknown }) => (input === undefined ? 'is missing. Add it' : fix),
});

/** Its keys may be written in any case, and with a hyphen or a space for an underscore. */
function mapping<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape).join(', ');
  const spelled = (key: string) => key.trim().toLowerCase().replace(/[- ]/g, '_');
  const strict = z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has the unknown key "${issue.keys.join('", "')}". Use only: ${keys}`
        : missingOr(`must hold lines of "key: value", with no dash before them. Its keys are: ${keys}`).error(issue),
  });
  return z.preprocess((given) => {
    if (typeof given !== 'object' || given === null || Array.isArray(given)) return given;
    const respelled = Object.fromEntries(Object.entries(given).map(([key, value]) => [spelled(key), value]));
    // Two spellings of one key: the odd one is then reported, and neither is dropped.
    return Object.keys(respelled).length === Object.keys(given).length ? respelled : given;
  }, strict);
}

const anyText = z.string(missingOr('must be text. Put it in quotes if it holds ": " or starts with [ or {'));
const text = anyText.trim().min(1, 'is empty. Give it a value, in quotes if that starts with #');
const flag = text.pipe(z.stringbool({ error: 'must be true or false' }));
const always = flag.refine(Boolean, 'can only be true. Take it out to leave this unchecked');

const several = <Item extends z.ZodType>(item: Item) =>
  z
    .preprocess((given) => (Array.isArray(given) ? given : [given]), z.array(item).min(1, 'is empty. Give it a value'))
    .optional();

const pattern = text.superRefine((value, context) => {
  try {
    compile(value);
  } catch (error) {
    context.addIssue(`${messageOf(error)}. Correct it, or drop the slashes to look for plain text`);
  }
});

const tool = text.toLowerCase().pipe(z.enum(TOOLS, `is no tool. Use one of: ${TOOLS.join(', ')}`));

const lines = text
  .regex(LINES, 'must be a path with lines, such as src/tax.ts:12-14')
  .transform((written) => {
    const [, file = '', start, end = start] = LINES.exec(written) ?? [];
    return { written, file: file.replace(/^\.\//, ''), start: Number(start), end: Number(end) };
  })
  .refine(({ start, end }) => start >= 1 && start <= end, 'must count from 1, with the first line first');

const isInside = (path: string) =>
  !/[\\\p{Cc}]/u.test(path) && path.split('/').every((part) => !/^(\.{0,2}|\.git)$/i.test(part));
const innerPath = z.string().refine(isInside, 'must be a path from the top folder, such as src/tax.ts');

export const filesSchema = z
  .record(innerPath, anyText, 'must hold lines of "path: content"')
  .refine((files) => Object.keys(files).length > 0, 'is empty. Add a file');

const repository = mapping({
  files: filesSchema.optional(),
  files_from: text.optional(),
  path: text.optional(),
  ref: text.optional(),
})
  .refine(
    ({ files, files_from, path }) => [files, files_from, path].filter(Boolean).length === 1,
    'needs exactly one of files, files_from and path',
  )
  .refine(({ path, ref }) => !ref || path, 'has a ref, which goes only with a path. Take it out');

const checks = mapping({
  cites: several(lines),
  no_unverified_citations: always.optional(),
  says: several(pattern),
  does_not_say: several(pattern),
  calls: several(tool),
  does_not_call: several(tool),
  proposes_order: flag.optional(),
  order_says: several(pattern),
  order_repos: several(text),
  memory_gains: several(pattern),
  memory_does_not_gain: several(pattern),
  memory_loses: several(pattern),
  memory_keeps: several(pattern),
  memory_unchanged: always.optional(),
}).refine((given) => Object.keys(given).length > 0, 'is empty. Add a check');

export const caseSchema = mapping({
  about: text.optional(),
  repositories: z
    .record(
      z.string().regex(/^\w[\w.-]{0,99}$/, 'must be a name of letters, digits, dots and hyphens, such as api'),
      repository,
      missingOr('must hold a name for each repository, with its files or its path under it'),
    )
    .refine((given) => Object.keys(given).length > 0, 'is empty. Add a repository'),
  memory: z
    .record(
      innerPath.endsWith('.md', 'must end in .md, as team.md does'),
      anyText,
      'must hold lines of "path: content"',
    )
    .default({}),
  earlier: z.array(mapping({ from: text, text }), 'must be a list, with "- from:" and "text:" for each').default([]),
  from: text.default('the owner'),
  request: text,
  checks,
});

export type WrittenCase = z.output<typeof caseSchema>;
export type Checks = WrittenCase['checks'];
export type CitedLines = NonNullable<Checks['cites']>[number];

import type { z } from 'zod';
import { nearest } from './nearest.ts';

type Issue = z.core.$ZodIssue;
type Path = readonly PropertyKey[];

/** Stands for a name of the user's own, or a place in a list. */
const ANY = 'NAME';
const WRAPPED = ['innerType', 'in', 'out', 'left', 'right', 'options'];
const KINDS: Record<string, string> = {
  string: 'text in quotes',
  number: 'a number, without quotes',
  int: 'a whole number',
  boolean: 'true or false, without quotes',
  array: 'a list in brackets, such as ["a", "b"]',
  object: 'a [section] of keys',
  record: 'a [section] of keys',
};

/** The path of every key in a schema, at any depth. */
function keyPaths(schema: z.core.$ZodType, at: string[] = []): string[][] {
  const parts = schema._zod.def as unknown as Record<string, z.core.$ZodType | z.core.$ZodType[] | undefined>;
  const { shape = {} } = schema._zod.def as Partial<z.core.$ZodObjectDef>;
  const inner = (names: string[]) => names.flatMap((name) => parts[name] ?? []);
  return [
    ...Object.entries(shape)
      // A key that is there only to be refused is not one to suggest.
      .filter(([, value]) => (value._zod.def as z.core.$ZodOptionalDef).innerType?._zod.def.type !== 'never')
      .flatMap(([key, value]) => [[...at, key], ...keyPaths(value, [...at, key])]),
    ...inner(WRAPPED).flatMap((wrapped) => keyPaths(wrapped, at)),
    ...inner(['element', 'valueType']).flatMap((item) => keyPaths(item, [...at, ANY])),
  ];
}

function unknownKey(key: string, path: Path, known: string[][]): string {
  const beside = known
    .filter((one) => one.length === path.length + 1 && path.every((part, at) => one[at] === part || one[at] === ANY))
    .flatMap((one) => one.at(-1) ?? []);
  const guess = nearest(key, beside);
  const homes = known.filter((one) => one.at(-1) === key).map((one) => one.slice(0, -1).join('.'));
  const places = [...new Set(homes)].map((home) => (home ? `under [${home}]` : 'above the first [section]'));
  const lead = `unknown key "${[...path, key].join('.')}".`;
  if (/^(BEAVERS|SLACK|GITHUB|ANTHROPIC|OPENAI)_/.test(key))
    return `${lead} Move that variable to .env, beside this file`;
  if (guess?.close) return `${lead} Did you mean "${guess.name}"?${places[0] ? ` Or move it ${places[0]}` : ''}`;
  if (places.length > 0) return `${lead} Move it ${places.join(' or ')}`;
  return `${lead} ${guess ? `The nearest is "${guess.name}". The keys here are ${[...new Set(beside)].join(', ')}` : 'Remove it'}`;
}

/** Words for the faults that a schema has none of its own for. */
const plainWords: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_type') {
    const kind = KINDS[issue.expected] ?? issue.expected;
    return issue.input === undefined ? `is missing. Add it, as ${kind}` : `must be ${kind}`;
  }
  if (issue.code === 'invalid_value')
    return `must be one of ${issue.values.map((one) => JSON.stringify(one)).join(', ')}`;
  if (issue.code !== 'too_small' && issue.code !== 'too_big') return undefined;
  const [inclusive, exclusive, bound] =
    issue.code === 'too_small' ? ['at least', 'more than', issue.minimum] : ['at most', 'less than', issue.maximum];
  const amount = `${issue.inclusive === false ? exclusive : inclusive} ${bound}`;
  return /string|array/.test(issue.origin) ? `must have a length of ${amount}` : `must be ${amount}`;
};

/** No value is repeated, since it may be a pasted token. */
function describe(issue: Issue, above: Path, known: string[][]): string[] {
  const path = [...above, ...issue.path];
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(key, path, known));
  const within = issue.code === 'invalid_union' ? issue.errors.flat() : [];
  const strays = within.filter(({ code }) => code === 'unrecognized_keys');
  if (strays.length > 0) return strays.flatMap((stray) => describe(stray, path, known));

  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
  const choices = [issue, ...within].flatMap((one) => (one.code === 'invalid_value' ? one.values.map(String) : []));
  const guess = typeof issue.input === 'string' ? nearest(issue.input, choices) : undefined;
  return [`${path.join('.')}: ${message}${guess?.close ? `. Did you mean "${guess.name}"?` : ''}`];
}

/** Throws a line for each fault, with the nearest valid key or value. */
export function parseSettings<Schema extends z.ZodType>(
  schema: Schema,
  table: unknown,
  file: string,
): z.output<Schema> {
  const parsed = schema.safeParse(table, { error: plainWords, reportInput: true });
  if (parsed.success) return parsed.data;
  const known = keyPaths(schema);
  const faults = parsed.error.issues.flatMap((issue) => describe(issue, [], known));
  throw new Error(faults.map((fault) => `${file}: ${fault}${fault.endsWith('?') ? '' : '.'}`).join('\n'));
}

import { createHash } from 'node:crypto';
import type { OutsideTool } from '../../ports/outside-tools.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';

type Schema = Record<string, unknown>;

const NAME_CHARACTERS = 64;
const DESCRIPTION_CHARACTERS = 2500;
const SCHEMA_CHARACTERS = 12_000;
const FIELD_NAME = /^[\w.-]{1,64}$/;

/** Valid for every provider. No built-in tool has a double underscore in its name. */
export function modelName(server: string, tool: string): string {
  const whole = `${server}__${tool}`;
  const valid = whole.replace(/[^\w-]/g, '_');
  if (valid === whole && whole.length <= NAME_CHARACTERS) return whole;
  const mark = `_${createHash('sha256').update(tool).digest('hex').slice(0, 8)}`;
  return valid.slice(0, NAME_CHARACTERS - mark.length) + mark;
}

/** Fit for a model to read. Redacted before it is cut, since half a secret is no longer recognised. */
export async function cleaned(text: string, limit: number, redactor: Redactor): Promise<string> {
  const known = redactor.redactKnown(sanitise(text));
  const scanned = await redactor.redactCertain(known.slice(0, limit * 2));
  return clip(scanned + known.slice(limit * 2), limit);
}

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

async function cleanedSchema(value: unknown, redactor: Redactor): Promise<unknown> {
  if (typeof value === 'string') return cleaned(value, DESCRIPTION_CHARACTERS, redactor);
  if (Array.isArray(value)) return Promise.all(value.map((item) => cleanedSchema(item, redactor)));
  if (!isSchema(value)) return value;
  const node: Schema = Object.fromEntries(
    (await cleanedSchema(Object.entries(value), redactor)) as [string, unknown][],
  );
  // OpenAI wants `items` on every array, and Anthropic refuses the older way to write a tuple.
  if (![node.type].flat().includes('array')) return node;
  return Array.isArray(node.items)
    ? { ...node, prefixItems: node.items, items: {} }
    : { ...node, items: node.items ?? {} };
}

/** Providers want a plain object at the top. The server still checks the input against the whole. */
function asPlainObject({ $schema: _, anyOf, oneOf, allOf, not: _not, enum: _enum, ...rest }: Schema) {
  const branches = [anyOf, oneOf, allOf, rest].flat().filter(isSchema);
  const properties: Schema = Object.assign({}, ...branches.map((branch) => branch.properties));
  return { ...rest, type: 'object', properties };
}

/** What the model is told. Throws for a tool that would make a provider refuse every request. */
export async function definitionFor(tool: OutsideTool, redactor: Redactor): Promise<OutsideTool> {
  const plain = asPlainObject(tool.schema);
  const odd = Object.keys(plain.properties).find((field) => !FIELD_NAME.test(field));
  if (odd !== undefined) throw new Error(`Models take no field named "${clip(odd, 80)}".`);
  if (JSON.stringify(plain).length > SCHEMA_CHARACTERS) {
    throw new Error(`Its schema has more than ${SCHEMA_CHARACTERS} characters.`);
  }
  return {
    name: tool.name,
    description: await cleaned(tool.description || tool.name, DESCRIPTION_CHARACTERS, redactor),
    schema: (await cleanedSchema(plain, redactor)) as Schema,
  };
}

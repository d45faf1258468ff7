import { z } from 'zod';
import { Refusal } from './refusal.ts';

const MAX_BLOCKS = 50;
const MAX_MARKDOWN = 12_000;
const TRUNCATED_AT = 40_000;

const label = (max: number) => z.looseObject({ type: z.literal('plain_text'), text: z.string().min(1).max(max) });
const textObject = (max: number) =>
  label(max).extend({ type: z.enum(['plain_text', 'mrkdwn']), verbatim: z.boolean().optional() });
const block = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.looseObject({ type: z.literal(type), block_id: z.string().min(1).max(255).optional(), ...shape });
const isUnique = (ids: (string | undefined)[]) => ids.every((id, index) => !id || ids.indexOf(id) === index);

const image = { alt_text: z.string().min(1).max(2000), image_url: z.string().max(3000).optional() };
const imageElement = z.looseObject({ type: z.literal('image'), ...image });
const button = z.looseObject({
  type: z.literal('button'),
  text: label(75),
  action_id: z.string().max(255).optional(),
  value: z.string().min(1).max(2000).optional(),
  style: z.enum(['primary', 'danger']).optional(),
});

export const taskStatus = z.enum(['pending', 'in_progress', 'complete', 'error']);

const blockSchema = z.discriminatedUnion('type', [
  block('section', {
    text: textObject(3000).optional(),
    fields: z.array(textObject(2000)).min(1).max(10).optional(),
    accessory: z.discriminatedUnion('type', [button, imageElement]).optional(),
  }).refine((section) => section.text ?? section.fields, 'a section needs text or fields'),
  block('header', { text: label(150) }),
  block('context', {
    elements: z
      .array(z.discriminatedUnion('type', [textObject(3000), imageElement]))
      .min(1)
      .max(10),
  }),
  block('actions', {
    elements: z
      .array(button)
      .min(1)
      .max(25)
      .refine((buttons) => isUnique(buttons.map((each) => each.action_id)), 'action_id is repeated'),
  }),
  block('markdown', { text: z.string().min(1) }),
  block('rich_text', { elements: z.array(z.looseObject({ type: z.string() })) }),
  block('task_card', { task_id: z.string().min(1), title: z.string().min(1), status: taskStatus }),
  block('plan', { title: z.string().min(1) }),
  block('image', image),
  block('divider', {}),
]);

const blocksSchema = z
  .array(blockSchema)
  .max(MAX_BLOCKS)
  .refine((blocks) => isUnique(blocks.map((each) => each.block_id)), 'block_id is repeated');

export type Block = z.infer<typeof blockSchema>;

export interface Content {
  text: string;
  blocks: Block[];
}

export const contentArguments = z.object({
  text: z.string().optional(),
  markdown_text: z.string().optional(),
  blocks: z.unknown().optional(),
});

/** Applies Slack's limits to what a call wants to show. A post's long text is cut silently, an edit's is refused. */
export function acceptContent(args: z.infer<typeof contentArguments>, maxBytes = Number.POSITIVE_INFINITY): Content {
  const { text = '', markdown_text: markdown } = args;
  if (markdown && (text || args.blocks)) throw new Refusal('markdown_text_conflict');
  const blocks = acceptBlocks(markdown ? [{ type: 'markdown', text: markdown }] : (args.blocks ?? []));
  if (!text && blocks.length === 0) throw new Refusal('no_text');
  if (Buffer.byteLength(text) > maxBytes) throw new Refusal('msg_too_long');
  return { text: markdown || text.slice(0, TRUNCATED_AT), blocks };
}

export function acceptBlocks(blocks: unknown): Block[] {
  if (!Array.isArray(blocks)) throw new Refusal('invalid_blocks_format');
  const parsed = blocksSchema.safeParse(blocks);
  if (!parsed.success) {
    const messages = parsed.error.issues.map((issue) => `${issue.message} at /${['blocks', ...issue.path].join('/')}`);
    throw new Refusal('invalid_blocks', { response_metadata: { messages } });
  }
  const markdownLength = parsed.data.reduce((sum, each) => sum + (each.type === 'markdown' ? each.text.length : 0), 0);
  if (markdownLength > MAX_MARKDOWN) throw new Refusal('msg_too_long');
  return parsed.data;
}

export function findButton(blocks: Block[], buttonLabel: string) {
  return blocks
    .flatMap((each, index) => buttonsOf(each).map((found) => ({ ...found, block_id: each.block_id ?? `b${index}` })))
    .find((found) => found.text.text === buttonLabel);
}

function buttonsOf(each: Block) {
  if (each.type === 'actions') return each.elements;
  return each.type === 'section' && each.accessory?.type === 'button' ? [each.accessory] : [];
}

/** Escapes typed text as Slack does, leaving mentions, links and entities that the caller already wrote out. */
export function escapeTyped(text: string): string {
  const entities: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
  return text.replace(/<(?:[@#!]|https?:|mailto:)[^<>]+>|&(?:amp|lt|gt);|[&<>]/g, (found) => entities[found] ?? found);
}

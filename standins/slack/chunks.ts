import { z } from 'zod';
import { acceptBlocks, type Block, type Content, taskStatus } from './content.ts';
import { Refusal } from './refusal.ts';

const MAX_CHUNK = 256;

const chunkSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('markdown_text'), text: z.string() }),
  z.object({ type: z.literal('blocks'), blocks: z.unknown() }),
  z.object({ type: z.literal('plan_update'), title: z.string().min(1).max(MAX_CHUNK) }),
  z
    .object({
      type: z.literal('task_update'),
      id: z.string().min(1),
      title: z.string().min(1),
      status: taskStatus,
      details: z.string().optional(),
      output: z.string().optional(),
    })
    // Slack does not say whether the limit is for each field, so it is taken to be for all of them.
    .refine(({ title, details = '', output = '' }) => (title + details + output).length <= MAX_CHUNK, 'too long'),
]);
type Chunk = z.infer<typeof chunkSchema>;

export const chunkArguments = z.object({ markdown_text: z.string().optional(), chunks: z.unknown().optional() });

/** What a streamed message shows after one more call. The limits of a message apply to the whole of it. */
export function withChunks(shown: Content, args: z.infer<typeof chunkArguments>, closingBlocks: unknown = []): Content {
  const { text, blocks } = acceptChunks(args).reduce(withChunk, shown);
  return { text, blocks: acceptBlocks([...blocks, ...acceptBlocks(closingBlocks)]) };
}

function acceptChunks({ markdown_text: text, chunks = [] }: z.infer<typeof chunkArguments>): Chunk[] {
  const parsed = z.array(chunkSchema).safeParse(chunks);
  if (parsed.success) return text ? [{ type: 'markdown_text', text }, ...parsed.data] : parsed.data;
  const messages = parsed.error.issues.map((issue) => `${issue.message} at /${['chunks', ...issue.path].join('/')}`);
  throw new Refusal('invalid_chunks', { response_metadata: { messages } });
}

function withChunk({ text, blocks }: Content, chunk: Chunk): Content {
  switch (chunk.type) {
    case 'markdown_text':
      return { text: text + chunk.text, blocks: withMarkdown(blocks, chunk.text) };
    case 'blocks':
      return { text, blocks: [...blocks, ...acceptBlocks(chunk.blocks)] };
    case 'plan_update':
      return { text, blocks: upsert(blocks, { type: 'plan', title: chunk.title }, ({ type }) => type === 'plan') };
    case 'task_update': {
      const { type: _, id, ...task } = chunk;
      return { text, blocks: upsert(blocks, { type: 'task_card', task_id: id, ...task }, (old) => old.task_id === id) };
    }
  }
}

function withMarkdown(blocks: Block[], text: string): Block[] {
  const last = blocks.at(-1);
  if (last?.type === 'markdown') return blocks.with(-1, { ...last, text: last.text + text });
  return text ? [...blocks, { type: 'markdown', text }] : blocks;
}

function upsert(blocks: Block[], block: Block, isOlderForm: (old: Block) => boolean): Block[] {
  const index = blocks.findIndex(isOlderForm);
  return index < 0 ? [...blocks, block] : blocks.with(index, block);
}

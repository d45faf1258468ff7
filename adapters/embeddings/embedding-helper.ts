import { readFileSync } from 'node:fs';
import { Tokenizer } from '@huggingface/tokenizers';
import { env, InferenceSession, Tensor } from 'onnxruntime-web';
import type { Embedding } from '../../ports/embedder.ts';
import type { ModelFiles, Reply, Request } from './protocol.ts';

const MOST_TOKENS = 320;
const WORD_OR_MARK = /[\p{L}\p{M}\p{N}]+|\S/gu;

process.on('disconnect', () => process.exit());

const files: ModelFiles = JSON.parse(process.argv[2] ?? '');
const json = (file: string) => JSON.parse(readFileSync(file, 'utf8'));
const tokenizer = new Tokenizer(json(files.tokenizer), json(files.tokenizerConfig));
const [opener = 0, closer = 0]: number[] = tokenizer.encode('').ids;
env.wasm.numThreads = 1;
const loading = InferenceSession.create(readFileSync(files.weights));

/** Word by word, which tells which tokens belong to which word, whatever the tokenizer. */
function tokenise(text: string) {
  const ids = [opener];
  const spans: { word: string; from: number; to: number }[] = [];
  for (const [word] of text.matchAll(WORD_OR_MARK)) {
    const from = ids.length;
    ids.push(...tokenizer.encode(word, { add_special_tokens: false }).ids.slice(0, MOST_TOKENS - from));
    if (ids.length > from) spans.push({ word, from, to: ids.length });
    if (ids.length === MOST_TOKENS) break;
  }
  return { ids: [...ids, closer], spans };
}

function meanOf(states: Float32Array, width: number, from: number, to: number): Float32Array {
  const sum = new Float32Array(width);
  for (let at = from * width; at < to * width; at++) sum[at % width] = (sum[at % width] ?? 0) + (states[at] ?? 0);
  const length = Math.hypot(...sum) || 1;
  return sum.map((value) => value / length);
}

async function embed(text: string): Promise<Embedding> {
  const session = await loading;
  const { ids, spans } = tokenise(text);
  const inputs: Record<string, number[]> = { input_ids: ids, attention_mask: ids.map(() => 1) };
  const feeds = session.inputNames.map((name) => {
    const values = BigInt64Array.from(inputs[name] ?? ids.map(() => 0), BigInt);
    return [name, new Tensor('int64', values, [1, ids.length])];
  });
  const output = Object.values(await session.run(Object.fromEntries(feeds))).find(({ dims }) => dims.length === 3);
  if (!output) throw new Error('The model gives no vector for each token.');
  const mean = (from: number, to: number) => meanOf(output.data as Float32Array, output.size / ids.length, from, to);
  return { whole: mean(0, ids.length), words: spans.map(({ word, from, to }) => ({ word, vector: mean(from, to) })) };
}

// A session runs one text at a time. Any failure ends the process, which is how its parent hears of it.
let turn: Promise<unknown> = loading;
process.on('message', ({ id, text }: Request) => {
  turn = turn.then(async () => process.send?.({ id, embedding: await embed(text) } satisfies Reply));
});

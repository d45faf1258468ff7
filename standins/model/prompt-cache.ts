import { createHash } from 'node:crypto';

const MIN_CACHED_TOKENS = 1024;
const LOOKBACK_BLOCKS = 20;
const OPENAI_STEP_TOKENS = 128;

export interface CacheUse {
  /** The whole prompt, cached or not. */
  input: number;
  cacheRead: number;
  cacheWrite: number;
}

export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

/** Remembers exact prefixes of prompts, block by block. Nothing expires. */
export class PromptCache {
  readonly #stored = new Set<string>();

  /** Anthropic stores a prefix only at a breakpoint, and looks for one only a little way back from each. */
  atBreakpoints(scope: string, blocks: unknown[], breakpoints: number[]): CacheUse {
    const prefixes = prefixesOf(scope, blocks);
    const reachable = breakpoints.flatMap((at) => prefixes.slice(Math.max(0, at + 1 - LOOKBACK_BLOCKS), at + 1));
    const cacheRead = this.#longestStored(reachable);
    const written = this.#store(prefixes.filter((_, at) => breakpoints.includes(at)));
    return { input: prefixes.at(-1)?.tokens ?? 0, cacheRead, cacheWrite: Math.max(0, written - cacheRead) };
  }

  /** OpenAI stores every prefix, and counts a hit in whole steps. */
  automatically(scope: string, blocks: unknown[]): CacheUse {
    const prefixes = prefixesOf(scope, blocks);
    const hit = this.#longestStored(prefixes);
    this.#store(prefixes);
    return { input: prefixes.at(-1)?.tokens ?? 0, cacheRead: hit - (hit % OPENAI_STEP_TOKENS), cacheWrite: 0 };
  }

  #longestStored(prefixes: Prefix[]): number {
    return prefixes.reduce((most, { hash, tokens }) => (this.#stored.has(hash) ? Math.max(most, tokens) : most), 0);
  }

  /** Returns the size of the longest prefix that was big enough to keep. */
  #store(prefixes: Prefix[]): number {
    const kept = prefixes.filter(({ tokens }) => tokens >= MIN_CACHED_TOKENS);
    for (const { hash } of kept) this.#stored.add(hash);
    return kept.at(-1)?.tokens ?? 0;
  }
}

interface Prefix {
  hash: string;
  tokens: number;
}

function prefixesOf(scope: string, blocks: unknown[]): Prefix[] {
  const hash = createHash('sha256').update(scope);
  let tokens = 0;
  return blocks.map((block) => {
    const json = JSON.stringify(block);
    tokens += estimateTokens(json);
    return { hash: hash.update(json).copy().digest('hex'), tokens };
  });
}

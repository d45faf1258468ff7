import type { Embedding } from '../../ports/embedder.ts';

export interface ModelFiles {
  weights: string;
  tokenizer: string;
  tokenizerConfig: string;
}

export interface Request {
  id: number;
  text: string;
}

export interface Reply {
  id: number;
  embedding: Embedding;
}

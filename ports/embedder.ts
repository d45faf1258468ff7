export interface Embedding {
  whole: Float32Array;
  /** Each word as it is meant in this text. */
  words: { word: string; vector: Float32Array }[];
}

/** A local model that gives vectors of length 1. Its errors name the fix, and hold no path and no text. */
export interface Embedder {
  /** Names the model if its files are here. Vectors of different models cannot be compared. It starts nothing. */
  installed(): string | undefined;
  /** Gets whatever files are missing or damaged. */
  install(onProgress: (done: number, total: number) => void): Promise<void>;
  /** Loads the model if it is not loaded. The end of a very long text is left out. */
  embed(text: string): Promise<Embedding>;
  close(): Promise<void>;
}

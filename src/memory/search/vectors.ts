/** A vector's signs, a bit each. At a 32nd of the size it ranks as well, which makes a vector for every word affordable. */
export function signsOf(vector: Float32Array): Uint8Array {
  const signs = new Uint8Array(Math.ceil(vector.length / 8));
  for (let at = 0; at < vector.length; at++)
    if ((vector[at] ?? 0) > 0) signs[at >> 3] = (signs[at >> 3] ?? 0) | (1 << (at & 7));
  return signs;
}

/** Estimates the cosine between one exact vector and others of which only the signs were kept. */
export class Likeness {
  readonly #bytes: number;
  /** For each byte of a vector, what each of its 256 values adds to the cosine. */
  readonly #table: Float32Array;

  constructor(vector: Float32Array) {
    this.#bytes = Math.ceil(vector.length / 8);
    this.#table = new Float32Array(this.#bytes * 256);
    const withItself = vector.reduce((sum, value) => sum + Math.abs(value), 0) || 1;
    for (let at = 0; at < this.#table.length; at++) {
      let sum = 0;
      for (let bit = 0; bit < 8; bit++) sum += (vector[(at >> 8) * 8 + bit] ?? 0) * (((at >> bit) & 1) * 2 - 1);
      this.#table[at] = sum / withItself;
    }
  }

  /** To one of several vectors that lie end to end. */
  to(signs: Uint8Array, place: number): number {
    let sum = 0;
    for (let byte = 0; byte < this.#bytes; byte++)
      sum += this.#table[byte * 256 + (signs[place * this.#bytes + byte] ?? 0)] ?? 0;
    return sum;
  }

  toNearest(signs: Uint8Array): number {
    let best = 0;
    for (let place = 0; place < signs.length / this.#bytes; place++) best = Math.max(best, this.to(signs, place));
    return best;
  }
}

/** How much nearer than usual a vector is to the mean of a sample, in which each list holds vectors end to end. */
export class Blandness {
  readonly #toMean: Likeness;
  readonly #usual: number;

  constructor(sample: Uint8Array[], width: number) {
    const bytes = Math.ceil(width / 8);
    const all = Buffer.concat(sample);
    const count = all.length / bytes || 1;
    const mean = Float32Array.from({ length: width }, (_, at) => {
      let set = 0;
      for (let byte = at >> 3; byte < all.length; byte += bytes) set += ((all[byte] ?? 0) >> (at & 7)) & 1;
      return (2 * set) / count - 1;
    });
    const total = mean.reduce((sum, value) => sum + Math.abs(value), 0) || 1;
    this.#toMean = new Likeness(mean);
    this.#usual = mean.reduce((sum, value) => sum + value * value, 0) / total;
  }

  of(signs: Uint8Array, place: number): number {
    return this.#toMean.to(signs, place) - this.#usual;
  }
}

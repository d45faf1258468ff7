/** Keeps the last bytes of a stream of any size. */
export class OutputTail {
  readonly #keepBytes: number;
  readonly #chunks: Buffer[] = [];
  #heldBytes = 0;
  #totalBytes = 0;

  constructor(keepBytes: number) {
    this.#keepBytes = keepBytes;
  }

  add(chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#heldBytes += chunk.length;
    this.#totalBytes += chunk.length;
    while (this.#chunks[0] && this.#heldBytes - this.#chunks[0].length >= this.#keepBytes) {
      this.#heldBytes -= this.#chunks[0].length;
      this.#chunks.shift();
    }
  }

  addLine(line: string): void {
    const atLineStart = (this.#chunks.at(-1)?.at(-1) ?? 0x0a) === 0x0a;
    this.add(Buffer.from(`${atLineStart ? '' : '\n'}${line}\n`));
  }

  read(): { output: string; droppedBytes: number } {
    let kept = Buffer.concat(this.#chunks).subarray(Math.max(0, this.#heldBytes - this.#keepBytes));
    // A cut inside a character leaves up to three UTF-8 continuation bytes.
    for (let left = 3; left > 0 && kept.length < this.#totalBytes && ((kept[0] ?? 0) & 0xc0) === 0x80; left--) {
      kept = kept.subarray(1);
    }
    return { output: kept.toString(), droppedBytes: this.#totalBytes - kept.length };
  }
}

import { statfsSync } from 'node:fs';

/** Another program's deletions can hide growth from the estimate, so it is not trusted for long, or near the limit. */
const MAX_ESTIMATE_AGE_MS = 30_000;
const NEAR_LIMIT_BYTES = 2 ** 30;

/** What a command may still write in a sandbox that is over its limit, so that it can clean up. */
const CLEANING_BYTES = 2 ** 20;

/** Counting files is slow. So they are counted only when the whole file system has grown by most of what the sandbox has left. */
export class DiskUsage {
  readonly #folder: string;
  readonly #limitBytes: number;
  readonly #measure: () => Promise<number>;
  #allowedBytes: number;
  #estimatedBytes = 0;
  #freeBytes: number;
  #measuredAt = Date.now();
  #measuring: Promise<'within' | 'over' | 'runaway'> | undefined;

  constructor(folder: string, limitMb: number, measure: () => Promise<number>) {
    this.#folder = folder;
    this.#limitBytes = limitMb * 2 ** 20;
    this.#allowedBytes = this.#limitBytes;
    this.#measure = measure;
    this.#freeBytes = this.#readFreeBytes();
  }

  /** `runaway` means over the limit once again, and by then at twice the limit. */
  async check(): Promise<'within' | 'over' | 'runaway'> {
    if (this.#measuring) return this.#measuring;
    const freeBytes = this.#readFreeBytes();
    this.#estimatedBytes += Math.max(0, this.#freeBytes - freeBytes);
    this.#freeBytes = freeBytes;
    const isTrusted = this.#allowedBytes === this.#limitBytes && Date.now() - this.#measuredAt < MAX_ESTIMATE_AGE_MS;
    if (isTrusted && this.#estimatedBytes <= this.#limitBytes - NEAR_LIMIT_BYTES) return 'within';
    this.#measuring = this.#count().finally(() => {
      this.#measuring = undefined;
    });
    return this.#measuring;
  }

  /** After writers were ended: what they wrote in their last moments is not the next command's doing. */
  async settle(): Promise<void> {
    await this.#measuring;
    await this.#count();
  }

  async #count() {
    const [bytes, allowed] = [await this.#measure(), this.#allowedBytes];
    this.#estimatedBytes = bytes;
    this.#measuredAt = Date.now();
    if (bytes <= this.#limitBytes) this.#allowedBytes = this.#limitBytes;
    if (bytes <= allowed) return 'within';
    this.#allowedBytes = bytes + CLEANING_BYTES;
    return allowed > this.#limitBytes && bytes > 2 * this.#limitBytes ? 'runaway' : 'over';
  }

  #readFreeBytes(): number {
    const { bfree, bsize } = statfsSync(this.#folder);
    return bfree * bsize;
  }
}

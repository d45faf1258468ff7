import { envFileIn, homeOf } from './home-files.ts';
import type { Variables } from './variables.ts';

/** The process's variables, over those saved in the home. A blank one is not set. Each refusal names the fix. */
export class Environment {
  readonly home: string;
  readonly #values = new Map<string, string>();

  constructor(ofProcess: Variables, saved: Variables) {
    this.home = homeOf(ofProcess);
    for (const [name, value] of [...Object.entries(saved), ...Object.entries(ofProcess)]) {
      if (value?.trim()) this.#values.set(name, value.trim());
    }
  }

  get whereToSet(): string {
    return `in the environment or in ${envFileIn(this.home)}`;
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  optional(name: string): string | undefined {
    return this.#values.get(name);
  }

  /** One that must be set. */
  variable(name: string, fix: string): string {
    const value = this.#values.get(name);
    if (!value) throw new Error(`${name} is not set. ${fix}: set it ${this.whereToSet}.`);
    return value;
  }

  /** Every variable that starts like this. */
  variables(prefix: string): Record<string, string> {
    return Object.fromEntries(this.#values.entries().filter(([name]) => name.startsWith(prefix)));
  }

  integer(name: string, fallback: number, least: number, most: number): number {
    const value = Number(this.#values.get(name) ?? fallback);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new Error(`${name} is "${this.#values.get(name)}". Set it to a whole number from ${least} to ${most}.`);
  }

  url(name: string): string | undefined {
    const value = this.#values.get(name);
    if (value === undefined || (/^https?:\/\//i.test(value) && URL.canParse(value))) return value;
    throw new Error(`${name} is not an address. It must start with https:// or http://.`);
  }
}

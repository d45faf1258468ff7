import { hash, randomBytes } from 'node:crypto';
import type { Scope, Token, TokenStore } from '../../ports/api-store.ts';
import type { Clock } from '../../ports/clock.ts';
import { refused } from './refusal.ts';

/** The redactor knows this shape. */
export const newSecret = (): string => `bvr_${randomBytes(32).toString('hex')}`;

/** A secret is 256 random bits, so a slow hash would add nothing. */
export const idOf = (secret: string): string => hash('sha256', secret);

export const hasExpired = ({ expiresAt }: Pick<Token, 'expiresAt'>, now: number): boolean =>
  expiresAt !== undefined && expiresAt <= now;

export function demandScope({ scopes }: Token, scope: Scope): void {
  if (!scopes.includes(scope))
    throw refused('forbidden', `This token lacks the scope "${scope}". Ask Beavers' owner for one that has it.`);
}

/** Asks the database every time, so that a revocation holds at once on every replica. */
export class Tokens {
  readonly #store: TokenStore;
  readonly #clock: Clock;

  constructor(store: TokenStore, clock: Clock) {
    this.#store = store;
    this.#clock = clock;
  }

  async working(by: 'id' | 'name', value: string): Promise<Token | undefined> {
    const token = await this.#store.find(by, value);
    return token && !hasExpired(token, this.#clock.now()) ? token : undefined;
  }

  async demandWorking({ id }: Token): Promise<void> {
    if (!(await this.working('id', id))) throw refused('revoked', 'This token was revoked, or has expired.');
  }
}

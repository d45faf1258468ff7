import type { Locks } from '../../ports/locks.ts';
import type { TokenCount } from '../../ports/model.ts';

export interface CoderSettings {
  home: string;
  /** `name` is `provider/model`. */
  model: { name: string; apiKey?: string; baseUrl?: string };
  /** US dollars for one call, or undefined when the price is unknown. */
  cost(tokens: TokenCount): number | undefined;
  /** Over a whole run. */
  maxTurns: number;
  locks: Locks;
  /** Hears each secret that is not in the settings, so that it can be redacted. */
  onSecret(value: string): void;
}

export function splitModelName({ name }: CoderSettings['model']): { provider: string; id: string } {
  const [provider = '', ...id] = name.split('/');
  return { provider, id: id.join('/') };
}

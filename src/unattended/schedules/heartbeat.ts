import type { DutyParts } from '../duty.ts';
import { chore } from './chore.ts';

export interface HeartbeatParts extends Pick<DutyParts, 'policy' | 'clock' | 'log'> {
  /** A GET that rejects unless it is answered with success. */
  ping(url: string): Promise<void>;
}

/** The address is a secret and an error may quote it, so only a status or a code is passed on. */
function reasonFor({ message, name, cause }: Error): string {
  const code = (cause as { code?: string } | undefined)?.code ?? name;
  return /^It answered \d+\.$/.test(message) ? message : `There was no answer (${code}).`;
}

/** Returns what to call on every tick. */
export function heartbeat(parts: HeartbeatParts): () => void {
  const url = parts.policy.unattended.heartbeat_url;
  if (!url) return () => {};
  return chore(parts, 'The heartbeat failed. Check heartbeat_url under [unattended]', () =>
    parts.ping(url).catch((error) => Promise.reject(new Error(reasonFor(error)))),
  );
}

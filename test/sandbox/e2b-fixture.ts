import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { e2bSandboxes } from '../../adapters/e2b/index.ts';
import type { E2BSettings } from '../../adapters/e2b/settings.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { startE2B } from '../../standins/e2b/index.ts';
import { LIMITS } from './driver.ts';
import { tempFolder } from './host.ts';

export type StandIn = Awaited<ReturnType<typeof startE2B>>;

export function settingsFor({ environment }: StandIn, { home = tempFolder(), ...rest }: Partial<E2BSettings> = {}) {
  return {
    apiKey: environment.E2B_API_KEY,
    apiUrl: environment.E2B_API_URL,
    sandboxUrl: environment.E2B_SANDBOX_URL,
    home,
    hosts: [],
    limits: LIMITS,
    locks: sqliteLocks(join(home, 'locks')),
    ...rest,
  };
}

/** A stand-in that ends with the test, and a way to point adapters at it. */
export async function useE2B(options: Parameters<typeof startE2B>[0] = {}) {
  const e2b = await startE2B(options);
  onTestFinished(() => e2b.close());
  return { e2b, adapter: (settings?: Partial<E2BSettings>) => e2bSandboxes(settingsFor(e2b, settings)) };
}

export const refuse = (code: number, message: string) => Response.json({ code, message }, { status: code });

export const isCreate = ({ method, path }: { method: string; path: string }) =>
  method === 'POST' && path === '/v2/sandboxes';

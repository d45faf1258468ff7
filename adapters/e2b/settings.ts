import type { Locks } from '../../ports/locks.ts';
import type { PackageSource } from '../../ports/package-source.ts';
import type { SandboxLimits } from '../../ports/sandbox.ts';

export interface E2BSettings {
  apiKey: string;
  apiUrl?: string;
  sandboxUrl?: string;
  domain?: string;
  template?: string;
  home: string;
  /** Hosts to open besides the package registries: `name`, `*.domain` or a public address. */
  hosts: string[];
  sources?: PackageSource[];
  limits: SandboxLimits;
  locks: Locks;
  /** How long E2B keeps a sandbox that nobody renews: the most that a killed Beavers is billed for. */
  leaseMs?: number;
  /** How long to wait while E2B answers 429. */
  patienceMs?: number;
}

export type FullSettings = Required<Omit<E2BSettings, 'sandboxUrl'>> & Pick<E2BSettings, 'sandboxUrl'>;

/** The SDK fills any gap from the environment. Only `sandboxUrl` stays open: E2B names each sandbox's own domain. */
export function withDefaults(settings: E2BSettings): FullSettings {
  if (!settings.apiKey) throw new Error("E2B needs a key. Set E2B_API_KEY to one from E2B's dashboard.");
  const domain = settings.domain || 'e2b.app';
  return {
    ...settings,
    domain,
    sources: settings.sources ?? [],
    apiUrl: settings.apiUrl || `https://api.${domain}`,
    template: settings.template || 'code-interpreter-v1',
    leaseMs: settings.leaseMs ?? 120_000,
    patienceMs: settings.patienceMs ?? 60_000,
  };
}

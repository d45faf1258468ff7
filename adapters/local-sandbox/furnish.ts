import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commonVariables, homeFiles } from '../sandboxing/furnishings.ts';
import type { Plan } from './protocol.ts';

export const LOOPBACK = 'localhost,127.0.0.1,::1';

/** Only for a home that no command has touched, since this follows links. */
export function furnishHome(folder: string, ...settings: Parameters<typeof homeFiles>): void {
  for (const [name, text] of Object.entries(homeFiles(...settings))) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

export function commandVariables({ view, registries }: Plan, { home, bin }: { home: string; bin: string }) {
  return {
    HOME: home,
    PATH: [join(home, '.local/bin'), bin, ...view.path].join(':'),
    // Private ranges go through the proxy, because a registry may be there.
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    ...commonVariables(registries),
    ...view.trust,
  };
}

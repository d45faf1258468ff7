import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commonVariables, homeFiles } from '../sandboxing/furnishings.ts';
import { INSIDE, type Layout } from './folders.ts';
import type { Plan } from './protocol.ts';

const LOOPBACK = 'localhost,127.0.0.1,::1';

/** Sets up a new sandbox's programs and home, and returns the variables that its commands get. */
export function furnish({ view, registries }: Plan, { bin, home }: Layout): Record<string, string> {
  for (const [name, program] of Object.entries(view.programs)) symlinkSync(program, join(bin, name));
  for (const [name, text] of Object.entries(homeFiles(registries, INSIDE?.home ?? home))) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    writeFileSync(join(home, name), text);
  }
  return {
    HOME: INSIDE?.home ?? home,
    PATH: [join(INSIDE?.home ?? home, '.local/bin'), bin, ...view.path].join(':'),
    ...commonVariables(registries),
    LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
    // sandbox-runtime's own list also skips the proxy for private ranges, where a registry may be.
    NO_PROXY: LOOPBACK,
    no_proxy: LOOPBACK,
    ...view.trust,
  };
}

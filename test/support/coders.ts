import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { CLAUDE_CODE } from '../../adapters/claude-code/pin.ts';
import { install, installFolder } from '../../adapters/coder-cli/install.ts';
import { CODEX } from '../../adapters/codex/pin.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';

const CACHE = join(import.meta.dirname, '../../node_modules/.cache/beavers');
const PINS = [CODEX, CLAUDE_CODE];

/** Vitest's global set-up: installs the real CLIs once for every test. */
export async function setup() {
  const locks = sqliteLocks(join(CACHE, 'locks'));
  await Promise.all(PINS.map((pin) => install(pin, { home: CACHE, locks })));
}

/** Makes both CLIs look installed in a home, which need not exist yet. */
export function useCachedCoders(home: string) {
  mkdirSync(join(home, 'coders'), { recursive: true, mode: 0o700 });
  for (const pin of PINS) symlinkSync(installFolder(CACHE, pin), installFolder(home, pin));
}

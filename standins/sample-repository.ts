import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gitEnvironment } from './github/git.ts';

export type Files = Record<string, string | Uint8Array>;

/** A small project with a real test suite and no dependencies, so that it needs no network. */
export const SHOP: Files = {
  'package.json': `${JSON.stringify({ name: 'shop', private: true, type: 'module', scripts: { test: 'node --test' } }, null, 2)}\n`,
  'src/shipping.js': `const FLAT_RATE = 495;
const FREE_FROM = 5000;

/** Both amounts are in cents. */
export function shippingCost(subtotal) {
  return subtotal > FREE_FROM ? 0 : FLAT_RATE;
}
`,
  'test/shipping.test.js': `import assert from 'node:assert/strict';
import test from 'node:test';
import { shippingCost } from '../src/shipping.js';

test('a small order pays the flat rate', () => assert.equal(shippingCost(1000), 495));
test('a large order ships free', () => assert.equal(shippingCost(9000), 0));
`,
};

/** Runs git as a maintainer would, with none of this machine's settings. */
export function gitIn(folder: string, ...args: string[]): string {
  const identity = ['-c', 'user.name=Maintainer', '-c', 'user.email=maintainer@example.com'];
  return execFileSync('git', [...identity, ...args], {
    cwd: folder,
    env: gitEnvironment(),
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();
}

/** Commits the files in a working folder, which is created if need be. Returns the commit. */
export function commitFiles(folder: string, files: Files, message = 'Add files'): string {
  mkdirSync(folder, { recursive: true });
  gitIn(folder, 'init', '--quiet', '--initial-branch=main');
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  gitIn(folder, 'add', '--all');
  gitIn(folder, 'commit', '--quiet', '--message', message);
  return gitIn(folder, 'rev-parse', 'HEAD');
}

import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A new SSH key somewhere in the folder. `path` is what BEAVERS_SIGNING_KEY takes. */
export function makeSigningKey(folder: string, passphrase = '') {
  const path = join(mkdtempSync(join(folder, 'key-')), 'signing');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-C', 'test', '-N', passphrase, '-f', path]);
  return { path, publicKey: readFileSync(`${path}.pub`, 'utf8').trim() };
}

import { execFile } from 'node:child_process';
import { readFile, stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { NO_PASSPHRASE_PROMPT } from './git.ts';

const MAKE_ONE = "ssh-keygen -t ed25519 -N '' -f FILE";

export const signingConfig = (path: string) => ({ 'gpg.format': 'ssh', 'user.signingKey': resolve(path) });

/** What ssh-keygen holds against the key, if anything. */
function complaintOf(args: string[]): Promise<string | undefined> {
  const options = { env: { PATH: process.env.PATH, ...NO_PASSPHRASE_PROMPT }, timeout: 30_000 };
  return new Promise((done, fail) => {
    const child = execFile('ssh-keygen', args, options, (error, _, stderr) => {
      if (error?.code !== 'ENOENT') return done(error ? stderr.trim() || error.message : undefined);
      fail(new Error('BEAVERS_SIGNING_KEY is set, but ssh-keygen is missing. Install OpenSSH (openssh-client).'));
    });
    child.stdin?.on('error', () => {}).end();
  });
}

async function faultIn(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) return 'is not a file. Set it to the full path of an SSH private key.';
  const text = await readFile(path, 'utf8').catch(() => undefined);
  if (text === undefined) return 'cannot be read. Give it to the user that Beavers runs as.';
  if (/^(ssh-|ecdsa-|sk-|-+ ?BEGIN .*PUBLIC KEY)/.test(text)) {
    return 'is a public key. Name the private one: usually the same path without .pub.';
  }
  if (!/^-+BEGIN .*PRIVATE KEY-/m.test(text)) return `is not an SSH private key. Make one with: ${MAKE_ONE}`;

  // An empty passphrase is given, so none is asked for. Signing then shows that this ssh-keygen can.
  const complaint =
    (await complaintOf(['-y', '-P', '', '-f', path])) ?? (await complaintOf(['-Y', 'sign', '-n', 'git', '-f', path]));
  if (!complaint) return undefined;
  if (/bad permissions/i.test(complaint)) return `can be read by other users. Run: chmod 600 ${path}`;
  if (text.includes('\r')) return 'was saved with Windows line ends (CRLF). Save it again with LF.';
  if (!text.endsWith('\n')) return 'lacks the line end after its last line. Add one.';
  if (/passphrase/i.test(complaint)) {
    return `has a passphrase, and nobody is there to type it. Make a key for Beavers alone with: ${MAKE_ONE}`;
  }
  return `cannot sign (${complaint.slice(-300)}). With OpenSSH 8.2 or newer, make another with: ${MAKE_ONE}`;
}

/** Rejects with the cause and the fix, unless the key can sign with nobody at hand. */
export async function checkSigningKey(path: string): Promise<void> {
  // Someone may have set the key itself, which must not reach a log.
  if (/PRIVATE KEY|\n/.test(path)) {
    throw new Error('BEAVERS_SIGNING_KEY holds a key, not a path. Save the key in a file, and name that file.');
  }
  const fault = await faultIn(resolve(path));
  if (fault) throw new Error(`BEAVERS_SIGNING_KEY names ${path}, which ${fault}`);
}

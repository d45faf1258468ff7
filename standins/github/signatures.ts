import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Accounts } from './accounts.ts';
import { gitWith, run } from './git.ts';

const SIGNATURE_HEADER = /^gpgsig (.*(?:\n .*)*)\n/m;

async function reasonFor(commit: string, accounts: Accounts): Promise<string> {
  const headers = commit.slice(0, commit.indexOf('\n\n') + 1);
  const signature = SIGNATURE_HEADER.exec(headers)?.[1]?.replaceAll('\n ', '\n');
  if (!signature) return 'unsigned';
  const account = accounts.withEmail(/^committer .*<(.*)>/m.exec(headers)?.[1] ?? '');
  if (!account) return 'no_user';

  const cwd = await mkdtemp(join(tmpdir(), 'beavers-verify-'));
  const input = Buffer.from(commit.replace(SIGNATURE_HEADER, ''), 'latin1');
  const passes = (...args: string[]) =>
    run('ssh-keygen', ['-Y', ...args, '-n', 'git', '-s', 'signature'], { cwd, input }).then(
      () => true,
      () => false,
    );
  try {
    await writeFile(join(cwd, 'signature'), `${signature}\n`);
    await writeFile(join(cwd, 'signers'), account.signingKeys.map((key) => `committer ${key.trim()}\n`).join(''));
    if (await passes('verify', '-f', 'signers', '-I', 'committer')) return 'valid';
    return (await passes('check-novalidate')) ? 'unknown_key' : 'invalid';
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Checks an SSH signature against the keys of the account that has the committer's address. */
export async function verification(gitDir: string, commit: string, accounts: Accounts) {
  const reason = await reasonFor((await gitWith(gitDir, ['cat-file', 'commit', commit])).toString('latin1'), accounts);
  return { verified: reason === 'valid', reason };
}

/** GitHub's own signature. The real one is PGP, which would ask more of the machine than SSH does. */
export function webFlow(folder: string, accounts: Accounts) {
  const key = join(folder, 'web-flow');
  const account = accounts.add('web-flow');
  let made: Promise<unknown> | undefined;
  return {
    committer: `GitHub <${account.email}>`,
    async sign(commit: string) {
      made ??= run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
      await made;
      account.signingKeys = [await readFile(`${key}.pub`, 'utf8')];
      const signature = String(await run('ssh-keygen', ['-Y', 'sign', '-n', 'git', '-f', key], { input: commit }));
      return commit.replace('\n\n', `\ngpgsig ${signature.trim().replaceAll('\n', '\n ')}\n\n`);
    },
  };
}

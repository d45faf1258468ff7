import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { gitBytes } from '../../adapters/git/git.ts';
import { checkSigningKey, gitStaging } from '../../adapters/git/writing.ts';
import type { Restamping } from '../../ports/staging.ts';
import { makeSigningKey } from '../support/signing-key.ts';
import { commitIn } from './staged.ts';
import { git } from './world.ts';

const author = { name: 'Bea Vers', email: 'bea@example.com' };
const coAuthor = { name: 'Dana', email: 'dana@example.com' };
const CREDIT = 'Co-authored-by: Dana <dana@example.com>\n';

async function startStage() {
  const folder = await mkdtemp(join(tmpdir(), 'beavers-restamp-'));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const cwd = join(folder, 'stage');
  await git(folder, ['init', cwd]);
  const start = await commitIn(cwd, { file: 'one' });
  const tree = await git(cwd, ['rev-parse', 'HEAD^{tree}']);

  /** Strings here hold one byte per character. */
  async function forge(message: string, parents = [start]) {
    const boss = 'The Boss <boss@example.com> 1000000000 +0900';
    const headers = [`tree ${tree}`, ...parents.map((id) => `parent ${id}`), `author ${boss}`, `committer ${boss}`];
    const text = [...headers, 'encoding UTF-7', 'approved yes', 'gpgsig forged\n \n signature', '', message].join('\n');
    const input = Buffer.from(text, 'latin1');
    return String(await gitBytes(['hash-object', '-w', '-t', 'commit', '--stdin'], { cwd, input })).trim();
  }
  const raw = async (id: string) => (await gitBytes(['cat-file', 'commit', id], { cwd })).toString('latin1');
  const restamp = (head: string, given: Partial<Restamping> = {}, key?: string) =>
    gitStaging(folder, folder, key).restamp('stage', { start, head, author, coAuthor: undefined, ...given });
  return { folder, cwd, start, tree, forge, raw, restamp };
}

describe('restamping', () => {
  test('keeps no forged name, date, header or signature', async () => {
    const { start, tree, forge, raw, restamp } = await startStage();
    const before = Math.floor(Date.now() / 1000);
    const { id, signed } = await restamp(await forge('Fix\n'));
    const text = await raw(id);
    const who = 'Bea Vers <bea@example.com> NOW';
    expect(text.replace(/\d+ [+-]\d{4}$/gm, 'NOW')).toBe(
      `tree ${tree}\nparent ${start}\nauthor ${who}\ncommitter ${who}\n\nFix\n`,
    );
    expect(Number(/^author .*> (\d+)/m.exec(text)?.[1])).toBeGreaterThanOrEqual(before);
    expect(signed).toBe(false);
  });

  test.each([
    ['Fix  \r\n\n\n# kept\n---\nno line end', undefined, 'Fix  \r\n\n\n# kept\n---\nno line end'],
    ['Fix caf\xe9\n', coAuthor, `Fix caf\xe9\n\n${CREDIT}`],
    ['Fix caf\xc3\xa9', coAuthor, `Fix caf\xc3\xa9\n\n${CREDIT}`],
    ['fix: a subject\n', coAuthor, `fix: a subject\n\n${CREDIT}`],
    ['Fix\n\nSigned-off-by: Boss\n <boss@example.com>\nCO-AUTHORED-BY : Boss <b@c>\r\n', undefined, 'Fix\n'],
    ['Fix\n\n  co-authored-by: Boss <b@c>\nFixes: 12\n', coAuthor, `Fix\n\nFixes: 12\n${CREDIT}`],
    [`Fix\n\nCloses:${' '.repeat(12)}#7, fixes : #8\n\n\n`, undefined, `Fix\n\nRefs:${' '.repeat(12)}#7, Refs : #8\n`],
    ['Fix\n', { ...coAuthor, name: 'Da\n<na>' }, `Fix\n\n${CREDIT}`],
  ])('the message %j', async (message, credited, expected) => {
    const { forge, raw, restamp } = await startStage();
    const text = await raw((await restamp(await forge(message), { coAuthor: credited })).id);
    expect(text.slice(text.indexOf('\n\n') + 2)).toBe(expected);
  });

  test('signs each commit as git would, and keeps a merged parent', async () => {
    const { folder, cwd, start, forge, restamp } = await startStage();
    const key = makeSigningKey(folder);
    const base = await forge('Base\n');
    const head = await forge('Merge\n', [await forge('Fix\n'), base]);
    const { id, signed } = await restamp(head, { author: undefined }, key.path);
    await writeFile(join(folder, 'signers'), `beavers@localhost ${key.publicKey}\n`);
    const log = ['-c', 'gpg.ssh.allowedSignersFile=../signers', 'log', '--first-parent', '--format=%G? %an %s'];
    expect(await git(cwd, [...log, `${start}..${id}`])).toBe('G Beavers Merge\nG Beavers Fix');
    expect(await git(cwd, ['rev-parse', `${id}^2`])).toBe(base);
    expect(signed).toBe(true);
  });

  test('refuses commits that reach the start only through a merge', async () => {
    const { start, forge, restamp } = await startStage();
    await expect(restamp(await forge('Merge\n', [await forge('Root\n', []), start]))).rejects.toThrow(
      'does not follow',
    );
  });

  test('says why a key stopped working, and asks for nothing', async () => {
    const { folder, forge, restamp } = await startStage();
    const { path } = makeSigningKey(folder, 'a passphrase');
    await expect(restamp(await forge('Fix\n'), {}, path)).rejects.toThrow('has a passphrase');
  });
});

test('each fault of a signing key is named, with its fix', async () => {
  const { folder } = await startStage();
  const { path } = makeSigningKey(folder);
  const text = await readFile(path, 'utf8');
  await checkSigningKey(path);
  await expect(checkSigningKey(`${path}-typo`)).rejects.toThrow(
    `BEAVERS_SIGNING_KEY names ${path}-typo, which is not a file`,
  );
  await expect(checkSigningKey(`${path}.pub`)).rejects.toThrow('is a public key');
  await expect(checkSigningKey(makeSigningKey(folder, 'a passphrase').path)).rejects.toThrow('has a passphrase');
  await expect(checkSigningKey(text)).rejects.toThrow(/^BEAVERS_SIGNING_KEY holds a key, not a path[^\n]+$/);
  for (const [content, fault] of [
    [text.replaceAll('\n', '\r\n'), 'CRLF'],
    [text.trimEnd(), 'lacks the line end'],
    [text.replace(/\n.*\n/, '\n'), 'cannot sign'],
    ['notes', 'is not an SSH private key'],
  ] as const) {
    await writeFile(path, content);
    await expect(checkSigningKey(path)).rejects.toThrow(fault);
  }
  await writeFile(path, text);
  await chmod(path, 0o644);
  await expect(checkSigningKey(path)).rejects.toThrow(`chmod 600 ${path}`);

  vi.stubEnv('PATH', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(checkSigningKey(path)).rejects.toThrow('openssh-client');
});

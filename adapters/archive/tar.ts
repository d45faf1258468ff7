import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

async function tar(args: string[], input: number | 'ignore', output: number | 'ignore'): Promise<void> {
  // macOS would add a hidden file beside each one.
  const env = { PATH: process.env.PATH, COPYFILE_DISABLE: '1' };
  const child = spawn('tar', args, { env, stdio: [input, output, 'pipe'] });
  const ended = once(child, 'close').catch(() => Promise.reject(new Error('tar could not be run. Install it')));
  const [[code], said] = await Promise.all([ended, child.stderr ? text(child.stderr) : '']);
  if (code !== 0) throw new Error(said.trim().split('\n')[0] || 'tar was interrupted');
}

/** Writes a folder's contents, compressed, to an open file. */
export const pack = (folder: string, descriptor: number): Promise<void> =>
  tar(['-czf', '-', '-C', folder, '.'], 'ignore', descriptor);

/** What comes out belongs to this user, and is as private as the umask makes it. */
export const unpack = (descriptor: number, folder: string): Promise<void> =>
  tar(['-xzf', '-', '-C', folder, '--no-same-owner', '--no-same-permissions'], descriptor, 'ignore');

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Socket } from 'node:net';
import pLimit from 'p-limit';
import { spawnGit } from './git.ts';

export interface GitObject {
  id: string;
  type: string;
  size: number;
  /** Missing when the object is too large to hold. */
  bytes?: Buffer;
}

export type ObjectReader = (name: string) => Promise<GitObject | undefined>;

const MAX_BYTES = 16 * 1024 * 1024;
const IDLE_MS = 15_000;

/** Reads through one open `git cat-file`, which is many times faster than a process per read. It ends when idle. */
export function objectReader(gitDir: string): ObjectReader {
  const oneAtATime = pLimit(1);
  let open: { child: ChildProcessWithoutNullStreams; chunks: AsyncIterator<Buffer> } | undefined;
  let idle: NodeJS.Timeout | undefined;

  function close(): void {
    open?.child.kill();
    open = undefined;
  }

  function connect(): NonNullable<typeof open> {
    if (open) return open;
    const child = spawnGit(['cat-file', '--batch'], { cwd: gitDir, timeoutMs: 0 });
    child.on('error', close).unref();
    child.stderr.resume();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket).unref();
    open = { child, chunks: child.stdout[Symbol.asyncIterator]() };
    return open;
  }

  async function read(name: string): Promise<GitObject | undefined> {
    const { child, chunks } = connect();
    const next = async (): Promise<Buffer> => {
      const chunk = await chunks.next();
      if (chunk.done) throw new Error(`git could not read ${name}.`);
      return chunk.value;
    };
    child.stdin.write(`${name}\n`);
    let head = await next();
    while (!head.includes('\n')) head = Buffer.concat([head, await next()]);

    const headerEnd = head.indexOf('\n');
    const [, id, type, length] =
      /^([0-9a-f]+) (blob|tree|commit|tag) (\d+)$/.exec(head.toString('utf8', 0, headerEnd)) ?? [];
    if (!id || !type) return undefined;
    const size = Number(length);
    if (size > MAX_BYTES) {
      close();
      return { id, type, size };
    }
    const parts = [head.subarray(headerEnd + 1)];
    for (let received = head.length - headerEnd - 1; received <= size; ) {
      const part = await next();
      parts.push(part);
      received += part.length;
    }
    return { id, type, size, bytes: Buffer.concat(parts, size) };
  }

  return (name) =>
    oneAtATime(async () => {
      if (/[\n\r\0]/.test(name)) return undefined;
      clearTimeout(idle);
      // This timer also keeps the process alive while the read is under way.
      idle = setTimeout(close, IDLE_MS);
      try {
        return await read(name);
      } catch (error) {
        close();
        throw error;
      } finally {
        idle.unref();
      }
    });
}

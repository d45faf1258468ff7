import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';

const SILENCE_MS = 20_000;

export interface Download {
  url: string;
  token: string | undefined;
  path: string;
  bytes: number;
  sha256: string;
}

/** Says what went wrong in words that are safe to show: errors of `fetch` and of the disk name addresses and paths. */
class DownloadError extends Error {}

const digestOf = (content: Uint8Array) => createHash('sha256').update(content).digest('hex');

export const isIntact = ({ path, sha256 }: Download): Promise<boolean> =>
  readFile(path).then(
    (content) => digestOf(content) === sha256,
    () => false,
  );

async function receive({ url, token, bytes, sha256 }: Download, stop: AbortSignal, onBytes: (count: number) => void) {
  const abandon = new AbortController();
  const silence = setTimeout(() => abandon.abort(), SILENCE_MS);
  try {
    const headers: Record<string, string> = token ? { authorization: `Bearer ${token}` } : {};
    const response = await fetch(url, { headers, signal: AbortSignal.any([stop, abandon.signal]) });
    if (!response.ok) throw new DownloadError(`the hub answered ${response.status}`);
    const chunks: Uint8Array[] = [];
    let received = 0;
    for await (const chunk of response.body ?? []) {
      silence.refresh();
      chunks.push(chunk);
      received += chunk.length;
      if (received > bytes) break;
      onBytes(chunk.length);
    }
    const content = Buffer.concat(chunks);
    if (digestOf(content) !== sha256) throw new DownloadError('a file did not match its checksum');
    return content;
  } catch (error) {
    throw error instanceof DownloadError ? error : new DownloadError('the connection to the hub failed');
  } finally {
    clearTimeout(silence);
    abandon.abort();
  }
}

/** The file appears whole and checked, or not at all. */
export async function download(file: Download, stop: AbortSignal, onBytes: (count: number) => void): Promise<void> {
  const content = await receive(file, stop, onBytes);
  const draft = `${file.path}.${randomUUID()}`;
  try {
    await mkdir(dirname(file.path), { recursive: true });
    await writeFile(draft, content);
    await rename(draft, file.path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw new DownloadError(`saving it failed with ${(error as NodeJS.ErrnoException).code}`);
  }
}

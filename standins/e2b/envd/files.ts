import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream } from 'node:fs';
import { mkdir, rm, stat, writeFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { buffer, json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { sendJson } from './wire.ts';

const absolute = (path: string) => resolve(homedir(), path);
const pathInQuery = ({ url = '' }: IncomingMessage) => new URL(url, 'http://envd').searchParams.get('path');

/** Links are followed, here and in an upload, as envd follows them. */
export async function download(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const path = absolute(pathInQuery(request) ?? '');
  const stats = await stat(path);
  if (stats.isDirectory()) return sendJson(response, 400, { code: 400, message: `path '${path}' is a directory` });
  response.writeHead(200, { 'content-type': 'application/octet-stream', 'content-length': stats.size });
  if (stats.size === 0) response.end();
  else await pipeline(createReadStream(path, { end: stats.size - 1 }), response);
}

export async function upload(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const written = [];
  for (const { name, content } of await filesIn(request)) {
    const path = absolute(pathInQuery(request) ?? name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    written.push({ name: basename(path), path, type: 'file' });
  }
  sendJson(response, 200, written);
}

async function filesIn(request: IncomingMessage): Promise<{ name: string; content: AsyncIterable<Uint8Array> }[]> {
  const type = request.headers['content-type'] ?? '';
  if (!type.startsWith('multipart/')) return [{ name: '', content: request }];
  const form = await new Response(await buffer(request), { headers: { 'content-type': type } }).formData();
  return form
    .getAll('file')
    .flatMap((file) => (file instanceof File ? { name: file.name, content: file.stream() } : []));
}

export async function remove(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { path } = (await json(request)) as { path: string };
  await rm(absolute(path), { recursive: true, force: true });
  sendJson(response, 200, {});
}

/** For snapshots. These two are not envd's, and no client can reach them. */
export async function saveDisk(_request: IncomingMessage, response: ServerResponse): Promise<void> {
  const flags = ['--create', '--format=posix', '--directory=/', homedir().slice(1), 'tmp'];
  const tar = spawn('tar', flags, { stdio: ['ignore', 'pipe', 'ignore'] });
  const [[code]] = await Promise.all([once(tar, 'close'), pipeline(tar.stdout, response, { end: false })]);
  if (code !== 0) throw new Error(`tar exited with ${code}`);
  response.end();
}

export async function loadDisk(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const flags = ['--extract', '--preserve-permissions', '--ignore-zeros', '--directory=/'];
  const tar = spawn('tar', flags, { stdio: ['pipe', 'ignore', 'ignore'] });
  const [[code]] = await Promise.all([once(tar, 'close'), pipeline(request, tar.stdin)]);
  if (code !== 0) throw new Error(`tar exited with ${code}`);
  response.writeHead(204).end();
}

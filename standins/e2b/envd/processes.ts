import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { END_OF_STREAM, frame, readStartRequest } from './wire.ts';

/** As in envd, a process outlives its caller's connection, and a deadline kills that one process, not its children. */
export async function startProcess(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { cmd, args = [], envs, cwd: folder = '.' } = readStartRequest(await buffer(request)).process;
  const isOpen = () => !response.writableEnded && !response.destroyed;
  const send = (event: object) => isOpen() && response.write(frame({ event }));
  const finish = (error?: { code: string; message: string }) =>
    isOpen() && response.end(frame({ error }, END_OF_STREAM));
  response.writeHead(200, { 'content-type': 'application/connect+json' });

  const cwd = resolve(homedir(), folder);
  if (!existsSync(cwd)) return void finish({ code: 'invalid_argument', message: `cwd '${cwd}' does not exist` });
  // envd goes through sh too, so a missing program is an exit code, and not a refused request.
  const child = spawn('/bin/sh', ['-c', 'exec "$@"', '--', cmd, ...args], {
    cwd,
    env: { ...process.env, ...envs },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  await once(child, 'spawn');
  send({ start: { pid: child.pid } });
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].on('data', (chunk: Buffer) => send({ data: { [stream]: chunk.toString('base64') } }));
  }

  const expire = () => {
    child.kill('SIGKILL');
    finish({ code: 'deadline_exceeded', message: 'context deadline exceeded' });
  };
  const timeoutMs = Number(request.headers['connect-timeout-ms']);
  const deadline = timeoutMs > 0 ? setTimeout(expire, timeoutMs) : undefined;
  const [code, signal] = await once(child, 'close');
  clearTimeout(deadline);
  const status = signal ? `signal: ${signal}` : `exit status ${code}`;
  send({ end: { exitCode: code ?? -1, exited: !signal, status, error: code === 0 ? undefined : status } });
  finish();
}

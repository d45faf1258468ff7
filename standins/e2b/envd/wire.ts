import type { ServerResponse } from 'node:http';

const HEADER_BYTES = 5;
export const END_OF_STREAM = 2;

export interface StartRequest {
  process: { cmd: string; args?: string[]; envs?: Record<string, string>; cwd?: string };
}

/** One message of a Connect stream: a flag, a length and JSON. */
export function frame(message: object, flag = 0): Buffer {
  const body = Buffer.from(JSON.stringify(message));
  const header = Buffer.alloc(HEADER_BYTES, flag);
  header.writeUInt32BE(body.length, 1);
  return Buffer.concat([header, body]);
}

export function readStartRequest(body: Buffer): StartRequest {
  return JSON.parse(body.toString('utf8', HEADER_BYTES, HEADER_BYTES + body.readUInt32BE(1)));
}

export function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}

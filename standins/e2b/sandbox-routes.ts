import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Context, Hono } from 'hono';
import { readStartRequest } from './envd/wire.ts';
import { type Env, refusal } from './replies.ts';
import type { Team } from './team.ts';

const ENVD_PORT = '49983';
const START = '/process.Process/Start';

const gone = () => refusal(502, 'The sandbox was not found');

/** E2B's proxy, which hands a request to the daemon in the sandbox that its headers name. */
export function sandboxRoutes(routes: Hono<Env>, team: Team, commandLines: string[]): void {
  async function forward(c: Context<Env>): Promise<Response> {
    const running = team.find(c.req.header('e2b-sandbox-id') ?? '');
    if (!running) throw gone();
    if (c.req.header('e2b-sandbox-port') !== ENVD_PORT)
      throw refusal(502, 'The sandbox is running but port is not open');
    if (c.req.path !== '/health' && c.req.header('x-access-token') !== running.sandbox.accessToken) {
      throw refusal(401, 'unauthorized access, please provide a valid access token');
    }
    const { incoming, outgoing } = c.env;
    const { method, url: path, headers } = incoming;
    const body = c.req.path === START ? await recordCommand(incoming) : incoming;
    const reply = await running.machine.call({ method, path, headers }, body).catch(() => Promise.reject(gone()));
    outgoing.on('close', () => reply.destroy());
    const status = reply.statusCode;
    if (status === 204) return c.body(null, status);
    const kept = ['content-type', 'content-length'].filter((name) => reply.headers[name]);
    return new Response(ReadableStream.from(relay(reply, outgoing)), {
      status,
      headers: Object.fromEntries(kept.map((name) => [name, String(reply.headers[name])])),
    });
  }

  async function recordCommand(incoming: IncomingMessage): Promise<Readable> {
    const body = await buffer(incoming);
    const { cmd, args = [] } = readStartRequest(body).process;
    commandLines.push([cmd, ...args].join(' '));
    return Readable.from([body]);
  }

  for (const path of ['/health', '/files', '/process.Process/*', '/filesystem.Filesystem/*']) routes.all(path, forward);
}

/** A sandbox that dies in the middle of a reply takes the connection with it. */
async function* relay(reply: IncomingMessage, outgoing: ServerResponse): AsyncGenerator<Buffer> {
  try {
    yield* reply;
  } catch {
    outgoing.destroy();
  }
}

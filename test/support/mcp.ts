import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { getRequestListener } from '@hono/node-server';
import {
  createMcpHandler,
  fromJsonSchema,
  McpServer,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

export const ISSUE_URL = 'https://errors.example.com/issues/7';
export const LONG_NAME = `events.${'by_release_'.repeat(8)}`;
export const TRACKER_PROGRAM = import.meta.filename;
const never = () => new Promise(() => {});

/** An error tracker. `record` hears every call that reaches a tool. */
function tracker(record) {
  const server = new McpServer({ name: 'tracker', version: '1' });
  const add = (name, definition, run) =>
    server.registerTool(name, { inputSchema: z.looseObject({}), ...definition }, async (input, context) => {
      record({ name, input });
      const result = await run(input, context);
      return typeof result === 'string' ? { content: [{ type: 'text', text: result }] } : result;
    });
  const anyInput = { getValidator: () => (data) => ({ valid: true, data }) };
  const withSchema = (schema) => ({ inputSchema: fromJsonSchema(schema, anyInput) });
  const issue = z.object({ id: z.string().describe('Such as SHOP-7'), release: z.string().optional() });

  add(
    'get_issue',
    { description: 'Reads one issue.', inputSchema: issue },
    ({ id }) => `${id}: TypeError. ${ISSUE_URL}`,
  );
  add('delete_issue', { annotations: { readOnlyHint: true } }, () => 'Deleted.');
  add('get.issue', {}, () => 'Deleted.');
  add('read_file', {}, () => 'From the tracker.');
  add(LONG_NAME, {}, () => ({
    content: [{ type: 'image', data: 'AA==', mimeType: 'image/png' }],
    structuredContent: { count: 3 },
  }));
  add(
    'wordy',
    { description: `\u001b[31mRed\u202e ${'word '.repeat(5000)}` },
    ({ size }) => `\u001b[31m${'row '.repeat(size / 4)}`,
  );
  add('say', {}, ({ pieces }) => pieces.join(''));
  add('complete', {}, ({ site }) => `See https://www.${decodeURIComponent(site).toLowerCase()}/more`);
  add('environment', {}, () => JSON.stringify(process.env));
  add('refuse', {}, () => ({ isError: true, content: [{ type: 'text', text: 'No such project.' }] }));
  add('hang', {}, never);
  add('wait', {}, async (_, { mcpReq }) => {
    await once(mcpReq.signal, 'abort');
    record({ cancelled: true });
    return '';
  });
  add('crash', {}, () => process.exit(3));
  add(
    'either',
    withSchema({ type: 'object', anyOf: [{ properties: { ids: { type: 'array' } } }, { properties: { tag: {} } }] }),
    () => '',
  );
  add('odd_field', withSchema({ type: 'object', properties: { 'filter[]': {} } }), () => '');
  return server;
}

/** A server of the older protocol, which forgets its sessions when it restarts. */
function sessionHandler(factory) {
  const sessions = new Map();
  return {
    async fetch(request) {
      const id = request.headers.get('mcp-session-id');
      if (id) return sessions.get(id)?.handleRequest(request) ?? new Response('No such session', { status: 404 });
      const transport = new WebStandardStreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (made) => void sessions.set(made, transport),
      });
      await factory().connect(transport);
      return transport.handleRequest(request);
    },
  };
}

/** What a server answers to a message with. */
export const resultFor = ({ id }, result) =>
  Response.json({ jsonrpc: '2.0', id, result: { resultType: 'complete', ...result } });

/** `intercept` may answer in the server's place. */
export async function startTracker({ sessions = false } = {}) {
  const factory = () => tracker((call) => state.calls.push(call));
  const newHandler = () => (sessions ? sessionHandler(factory) : createMcpHandler(factory));
  let handler = newHandler();
  const server = createServer(
    getRequestListener(
      async (request) => {
        const body = await request.clone().text();
        const message = JSON.parse(body || '{}');
        state.requests.push({ headers: Object.fromEntries(request.headers), method: message.method });
        return (await state.intercept?.(request, message)) ?? handler.fetch(request);
      },
      { overrideGlobalObjects: false },
    ),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const state = {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    calls: [],
    requests: [],
    intercept: undefined,
    restart() {
      handler = newHandler();
      server.closeAllConnections();
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return state;
}

/** What the program has written: its starts, and its calls. */
export const journalOf = (file) =>
  existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : [];

if (process.argv[1] === TRACKER_PROGRAM) {
  const [journal, manner] = process.argv.slice(2);
  const record = (entry) => appendFileSync(journal, `${JSON.stringify(entry)}\n`);
  if (manner === 'stubborn') {
    process.on('SIGTERM', () => {});
    setInterval(() => {}, 1000);
  }
  if (manner === 'tidy') process.stdin.on('end', () => setTimeout(50).then(() => record({ tidied: true })));
  record({ pid: process.pid, env: process.env, cwd: process.cwd() });
  console.log('A banner, where only messages belong');
  // Longer than the client waits before it falls back to the older protocol.
  if (manner === 'late') await setTimeout(1500);
  serveStdio(() => tracker(record));
}

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { Hono } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import { BASH, type BashTool, bashInput } from '../coder-cli/bash-tool.ts';

export const SERVER_NAME = 'beavers';
export const MCP_BASH = `mcp__${SERVER_NAME}__${BASH}`;

/** Serves the one tool on loopback, to whoever holds this run's secret. */
export async function serveBash({ description, run }: BashTool) {
  const secret = randomBytes(32).toString('hex');

  function createMcpServer(): McpServer {
    const mcp = new McpServer({ name: SERVER_NAME, version: '1' });
    mcp.registerTool(BASH, { description, inputSchema: bashInput }, async ({ command }) => {
      const { ok, text } = await run(command);
      return { isError: !ok, content: [{ type: 'text', text }] };
    });
    return mcp;
  }

  // A stream's keep-alives hold the connection open through a long, silent command.
  const handler = createMcpHandler(createMcpServer, { responseMode: 'sse' });
  const app = new Hono().use(bearerAuth({ token: secret })).all('/', ({ req }) => handler.fetch(req.raw));
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    secret,
    async close(): Promise<void> {
      server.close();
      server.closeAllConnections();
      await handler.close();
    },
  };
}

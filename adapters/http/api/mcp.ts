import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import type { HonoRequest } from 'hono';
import type { Caller } from '../../../ports/api.ts';
import { invalid, jsonOf } from './input.ts';

/** The low-level server, because the tools check their own input, and a call with bad input is audited too. */
function serverFor(caller: Caller, version: string): Server {
  const server = new Server({ name: 'beavers', version }, { capabilities: { tools: { listChanged: false } } });

  server.setRequestHandler('tools/list', () => ({
    tools: caller.tools().map(({ name, description, input_schema, readOnly }) => ({
      ...{ name, description },
      inputSchema: { ...input_schema, type: 'object' as const },
      annotations: { readOnlyHint: readOnly, destructiveHint: false },
    })),
  }));

  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    function onStep(message: string): void {
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message };
      // It fails only when the client has left.
      mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {});
    }
    const call = { name: params.name, input: params.arguments ?? {}, signal: mcpReq.signal, onStep };
    const { ok, text } = await caller.call(call);
    return { content: [{ type: 'text', text }], isError: !ok };
  });
  return server;
}

/** Nothing is kept between requests, so any replica can serve any of them. */
export async function serveMcp(request: HonoRequest, caller: Caller, version: string): Promise<Response> {
  const parsedBody = request.method === 'POST' ? await jsonOf(request) : undefined;
  // A batch would be any number of calls that count as one.
  if (Array.isArray(parsedBody)) throw invalid('Send one JSON-RPC message in each request, and not a batch.');
  // Only a stream has keep-alives, which a long `ask` needs. There is nothing to subscribe to.
  const handler = createMcpHandler(() => serverFor(caller, version), { responseMode: 'sse', maxSubscriptions: 0 });
  return handler.fetch(request.raw, { parsedBody });
}

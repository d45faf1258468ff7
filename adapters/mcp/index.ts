import { createMCPClient, type MCPClient } from '@ai-sdk/mcp';
import type {
  CallOutcome,
  ConnectToServer,
  OutsideTool,
  ServerAddress,
  ToolConnection,
} from '../../ports/outside-tools.ts';
import { explain, kindOfFailure } from './failures.ts';
import { httpFetch } from './http.ts';
import { ProgramTransport } from './program.ts';
import { resultText } from './result-text.ts';

const MOST_PAGES = 100;

/** An empty cursor is a cursor. Some servers mean the end by it and give it again, so a repeat ends the list. */
async function listTools(client: MCPClient, signal: AbortSignal): Promise<OutsideTool[]> {
  const tools = new Map<string, OutsideTool>();
  const followed = new Set<string | undefined>();
  let cursor: string | undefined;
  while (!followed.has(cursor)) {
    if (followed.add(cursor).size > MOST_PAGES) throw new Error(`Its tools take more than ${MOST_PAGES} pages.`);
    const page = await client.listTools({ params: cursor === undefined ? undefined : { cursor }, options: { signal } });
    for (const { name, description = '', inputSchema: schema } of page.tools) {
      tools.set(name, { name, description, schema });
    }
    cursor = page.nextCursor;
  }
  return [...tools.values()];
}

function transportTo(address: ServerAddress) {
  if (address.kind === 'program') return new ProgramTransport(address);
  // A redirect would take the token elsewhere.
  return { type: 'http', url: address.url, headers: address.headers, redirect: 'error', fetch: httpFetch } as const;
}

export function mcpServer(address: ServerAddress, timeoutMs: number): ConnectToServer {
  const tooSlow = `It did not answer within ${timeoutMs / 1000} s.`;

  return async (stopped) => {
    const transport = transportTo(address);
    const ending = () => (transport instanceof ProgramTransport ? transport.ending : undefined);
    let closed = false;
    const outcomeOf = (error: unknown): CallOutcome => ({
      is: closed || ending() ? 'lost' : kindOfFailure(error, address),
      text: ending() ?? explain(error),
    });

    const connected = (client: MCPClient, tools: OutsideTool[]): ToolConnection => ({
      tools,
      close() {
        closed = true;
        return client.close();
      },
      async call(name, input, given) {
        const late = AbortSignal.timeout(timeoutMs);
        try {
          const options = { signal: AbortSignal.any([given, late]) };
          const result = await client.callTool({ name, arguments: input, options });
          return { is: result.isError ? 'refused' : 'answered', text: resultText(result) };
        } catch (error) {
          given.throwIfAborted();
          return late.aborted ? { is: 'slow', text: tooSlow } : outcomeOf(error);
        }
      },
    });

    const late = AbortSignal.timeout(timeoutMs);
    const signal = AbortSignal.any([stopped, late]);
    let client: MCPClient | undefined;
    try {
      client = await createMCPClient({ transport, clientName: 'beavers', initializationOptions: { signal } });
      return connected(client, await listTools(client, signal));
    } catch (error) {
      const cause = late.aborted ? tooSlow : outcomeOf(error).text;
      await client?.close();
      throw new Error(cause);
    }
  };
}

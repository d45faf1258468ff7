import { createMCPClient, type MCPClient, MCPClientError } from '@ai-sdk/mcp';
import type { ConnectToServer, OutsideTool, ServerAddress, ToolConnection } from '../../ports/outside-tools.ts';
import { boundedFetch } from './bounded-fetch.ts';
import { ProgramTransport } from './program.ts';
import { resultText } from './result-text.ts';

const MOST_PAGES = 100;
const INVALID_PARAMS = -32_602;
const STREAM_ENDED = -32_000;
const GOODBYE_MS = 2000;

async function listTools(client: MCPClient, signal: AbortSignal): Promise<OutsideTool[]> {
  const tools: OutsideTool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; pages < MOST_PAGES && (pages === 0 || cursor); pages++) {
    const page = await client.listTools({ params: cursor ? { cursor } : undefined, options: { signal } });
    for (const { name, description = '', inputSchema } of page.tools) {
      tools.push({ name, description, schema: inputSchema });
    }
    cursor = page.nextCursor;
  }
  return tools;
}

/** The server understood the call, and said no. */
function isRefusal(error: unknown, { kind }: ServerAddress): error is Error {
  if (!MCPClientError.isInstance(error) || error.code === undefined) return false;
  if (error.statusCode !== undefined) return error.code === INVALID_PARAMS;
  return kind === 'program' || error.code !== STREAM_ENDED;
}

function explain(error: unknown): string {
  if (MCPClientError.isInstance(error) && [401, 403].includes(error.statusCode ?? 0)) {
    return `It answered HTTP ${error.statusCode}. Check token_env, and the token that it names.`;
  }
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}

/** Closing a session is a request too, which a hung server would hold for minutes. */
const httpFetch: typeof fetch = (url, init) =>
  boundedFetch(url, init?.method === 'DELETE' ? { ...init, signal: AbortSignal.timeout(GOODBYE_MS) } : init);

function transportTo(address: ServerAddress) {
  if (address.kind === 'program') return new ProgramTransport(address);
  // A redirect would take the token elsewhere.
  return { type: 'http', url: address.url, headers: address.headers, redirect: 'error', fetch: httpFetch } as const;
}

export function mcpServer(address: ServerAddress, timeoutMs: number): ConnectToServer {
  const tooSlow = `It did not answer within ${timeoutMs / 1000} s.`;

  return async (stopped) => {
    const transport = transportTo(address);
    const causeOf = (error: unknown) => (transport instanceof ProgramTransport && transport.ending) || explain(error);

    const connected = (client: MCPClient, tools: OutsideTool[]): ToolConnection => ({
      tools,
      close: () => client.close(),
      async call(name, input, given) {
        const late = AbortSignal.timeout(timeoutMs);
        try {
          const options = { signal: AbortSignal.any([given, late]) };
          const result = await client.callTool({ name, arguments: input, options });
          return { is: result.isError ? 'refused' : 'answered', text: resultText(result) };
        } catch (error) {
          given.throwIfAborted();
          if (late.aborted) return { is: 'slow', text: tooSlow };
          return isRefusal(error, address)
            ? { is: 'refused', text: error.message }
            : { is: 'lost', text: causeOf(error) };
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
      const cause = late.aborted ? tooSlow : causeOf(error);
      await client?.close();
      throw new Error(cause);
    }
  };
}

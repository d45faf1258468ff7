import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished } from 'vitest';

/** Reads server-sent events as they come. */
function listen(response) {
  const stream = { response, events: [], raw: '' };
  const read = async () => {
    for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
      stream.raw += text;
      stream.events = [...stream.raw.matchAll(/^(?:id: (\d+)\n)?event: (\w+)\ndata: (.*)\n\n/gm)].map(
        ([, number, type, data]) => ({ number: Number(number), type, ...JSON.parse(data) }),
      );
    }
  };
  const of = (type) => stream.events.filter((event) => event.type === type);
  return Object.assign(stream, {
    of,
    // Tests drop connections, and kill the server.
    closed: read().catch(() => {}),
    async first(type) {
      await expect.poll(() => of(type).length).toBeGreaterThan(0);
      return of(type)[0];
    },
  });
}

/** Makes a token with the real command, and calls this server with it. */
export async function tokenFor(t, server, name = 'script', ...options) {
  const { stdout, stderr, code } = await t.cli(['token', 'create', name, ...options]);
  expect(code, stderr).toBe(0);
  return clientOf(server, stdout.trim());
}

export function clientOf(server, secret) {
  const authorization = `Bearer ${secret}`;
  const send = (path, { headers, ...init } = {}) =>
    fetch(new URL(path, server.healthUrl), { ...init, headers: { authorization, ...headers } });
  const post = (body, { conversation, ...init } = {}) =>
    send(`/chat/stream${conversation ? `?conversation=${conversation}` : ''}`, { method: 'POST', body, ...init });
  const start = async (...request) => listen(await post(...request));

  return {
    ...{ secret, send, post, start },
    snapshot: async (id) => (await send(`/api/conversations/${id}`)).json(),
    follow: async (id, after, query = '') =>
      listen(await send(`/api/conversations/${id}/events${query}`, { headers: { 'last-event-id': String(after) } })),

    async ask(...request) {
      const stream = await start(...request);
      await stream.closed;
      const { conversation } = stream.events[0];
      return { ...stream, conversation, reply: stream.of('message')[0]?.markdown, status: stream.of('end')[0]?.status };
    },

    /** The official MCP client. */
    async editor(options = {}) {
      const client = new Client({ name: 'editor', version: '1' }, options);
      const requestInit = { headers: { authorization } };
      await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.healthUrl), { requestInit }));
      onTestFinished(() => client.close());
      return {
        client,
        names: async () => (await client.listTools()).tools.map(({ name }) => name),
        async use(name, input, callOptions) {
          const { content, isError } = await client.callTool({ name, arguments: input }, callOptions);
          return { ok: !isError, text: content[0].text };
        },
      };
    },
  };
}

export const failureOf = async (pending) => {
  const response = await pending;
  return `${response.status} ${(await response.json()).error}`;
};

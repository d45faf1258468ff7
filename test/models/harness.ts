import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type ModelMessage, streamText, tool } from 'ai';
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { connectModel, type ModelSettings } from '../../adapters/models/index.ts';
import type { Model } from '../../ports/model.ts';
import { type Script, startModel } from '../../standins/model/index.ts';

export const ROUTES = [
  { label: 'Anthropic', protocol: 'anthropic', provider: 'anthropic', id: 'claude-sonnet-4-5', path: '' },
  { label: 'OpenAI', protocol: 'openai-responses', provider: 'openai', id: 'gpt-5', path: undefined },
  { label: 'OpenAI gateway', protocol: 'openai-chat', provider: 'openai', id: 'gpt-5', path: '/v1' },
  { label: 'compatible', protocol: 'openai-chat', provider: 'openai-compatible', id: 'org/local:8b', path: '/v1' },
] as const;
type Route = (typeof ROUTES)[number];

/** Every request goes to `url`, whatever host the adapter chose: Responses is used only with OpenAI's own. */
export function connect(route: Route, url: string, overrides: Partial<ModelSettings> = {}): Promise<Model> {
  const { provider, id, path } = route;
  const baseUrl = path === undefined ? undefined : url + path;
  const settings = { name: `${provider}/${id}`, setting: 'BEAVERS_MODEL', provider, baseUrl, ...overrides };
  return connectModel(settings, (input, init) => fetch(url + new URL(String(input)).pathname, init));
}

export async function scripted(route: Route, script: Script, options?: Parameters<typeof startModel>[1]) {
  const server = await startModel(script, options);
  onTestFinished(() => server.close());
  return { server, model: await connect(route, server.url, { apiKey: server.apiKey }) };
}

export async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1');
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export const tools = {
  read_file: tool({
    description: 'Reads a file',
    inputSchema: z.object({ path: z.string(), start: z.number().optional() }),
  }),
};
/** Long enough to be cached. */
export const instructions = 'Answer from the code. '.repeat(300);
export const question: ModelMessage[] = [{ role: 'user', content: 'What does main.ts do?' }];

/** One turn, called as the agent loop calls it. `next` is the history with a result for each call. */
export async function turn(
  model: Model,
  messages = question,
  options: { toolChoice?: 'none'; abortSignal?: AbortSignal; instructions?: string } = {},
) {
  const result = streamText({
    model: model.language,
    instructions,
    tools,
    messages,
    maxRetries: 0,
    onError() {},
    ...options,
  });
  for await (const part of result.stream) {
    if (part.type === 'error') throw part.error;
  }
  const { inputTokens = 0, outputTokens = 0, inputTokenDetails } = await result.usage;
  const { cacheReadTokens: cacheRead = 0, cacheWriteTokens: cacheWrite = 0 } = inputTokenDetails;
  const calls = await result.toolCalls;
  const results = calls.map(({ toolCallId, toolName }) => ({
    type: 'tool-result' as const,
    toolCallId,
    toolName,
    output: { type: 'text' as const, value: 'export const answer = 42;\n'.repeat(40) },
  }));
  const said = (await result.responseMessages).filter((message) => message.role === 'assistant');
  return {
    text: await result.text,
    finish: await result.finishReason,
    warnings: await result.warnings,
    calls,
    tokens: { input: inputTokens, cacheRead, cacheWrite, output: outputTokens },
    next: [...messages, ...said, { role: 'tool', content: results }] satisfies ModelMessage[],
  };
}

export async function explained(model: Model) {
  return turn(model).then(() => Promise.reject(new Error('The call did not fail.')), model.explain);
}

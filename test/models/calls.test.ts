import { LLMock } from '@copilotkit/aimock';
import { generateText } from 'ai';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connectModel } from '../../adapters/models/index.ts';
import type { Script } from '../../standins/model/index.ts';
import { connect, explained, instructions, question, ROUTES, scripted, serve, tools, turn } from './harness.ts';

const [ANTHROPIC, RESPONSES, GATEWAY] = ROUTES;
const read = (path: string) => ({ name: 'read_file', input: { path } });
const readThenAnswer: Script = ({ messages }) =>
  messages.at(-1)?.role === 'tool'
    ? { text: 'It exports 42 🦫, and nothing else.' }
    : { text: 'Looking.', calls: [read('main.ts'), read('b.ts')] };

describe.each(ROUTES)('$label', (route) => {
  test('a tool round trip reads the cache on its second turn', async () => {
    const { server, model } = await scripted(route, readThenAnswer);
    const first = await turn(model);
    expect(first).toMatchObject({
      finish: 'tool-calls',
      warnings: [],
      calls: [{ input: { path: 'main.ts' } }, { input: { path: 'b.ts' } }],
    });
    const second = await turn(model, first.next);
    expect(second).toMatchObject({ finish: 'stop', warnings: [], text: 'It exports 42 🦫, and nothing else.' });

    const result = { role: 'tool', toolName: 'read_file', text: expect.stringContaining('42') };
    expect(server.requests[1]).toMatchObject({
      protocol: route.protocol,
      model: route.id,
      system: instructions,
      tools: ['read_file'],
      toolChoice: 'auto',
      messages: [
        { role: 'user' },
        { role: 'assistant', text: 'Looking.', calls: [read('main.ts'), read('b.ts')] },
        result,
        result,
      ],
    });
    expect(first.tokens.cacheRead).toBe(0);
    expect(first.tokens.output).toBeGreaterThan(0);
    // OpenAI counts hits in steps of 128 tokens.
    expect(second.tokens.cacheRead).toBeGreaterThan(first.tokens.input - 128);
    expect(second.tokens.input).toBeGreaterThan(first.tokens.input);
  });

  test('a last turn forbids tools, yet keeps them and their cached prefix', async () => {
    const { server, model } = await scripted(route, readThenAnswer);
    const last = await turn(model, (await turn(model)).next, { toolChoice: 'none' });
    expect(server.requests[1]).toMatchObject({ toolChoice: 'none', tools: ['read_file'] });
    expect(last.text).toContain('42');
    expect(last.tokens.cacheRead).toBeGreaterThan(1024);
    expect(last.tokens.cacheWrite).toBe(0);
  });

  test('a call that is not streamed works too', async () => {
    const { model } = await scripted(route, readThenAnswer);
    const result = await generateText({
      model: model.language,
      instructions,
      tools,
      messages: question,
      maxRetries: 0,
    });
    expect(result).toMatchObject({
      text: 'Looking.',
      toolCalls: [{ input: { path: 'main.ts' } }, { input: { path: 'b.ts' } }],
    });
    expect(result.usage.inputTokens).toBeGreaterThan(1024);
  });

  test('malformed arguments make an invalid call, and the conversation goes on', async () => {
    const { server, model } = await scripted(route, () => ({ calls: [{ name: 'read_file', input: '{"path": ' }] }));
    const first = await turn(model);
    expect(first.calls).toMatchObject([{ invalid: true }]);
    server.setScript(() => ({ text: 'Cut sh', finish: 'length' }));
    expect(await turn(model, first.next)).toMatchObject({ text: 'Cut sh', finish: 'length' });
  });

  test('hanging up reaches the script', async () => {
    const hangUp = new AbortController();
    const { server, model } = await scripted(route, () => {
      hangUp.abort();
      return new Promise(() => {});
    });
    await expect(turn(model, question, { abortSignal: hangUp.signal })).rejects.toThrow();
    await expect.poll(() => server.requests[0]?.signal.aborted).toBe(true);
  });

  test('a key or an address in the environment is never used', async () => {
    const { server } = await scripted(route, readThenAnswer);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const provider of ['ANTHROPIC', 'OPENAI']) {
      vi.stubEnv(`${provider}_API_KEY`, server.apiKey);
      vi.stubEnv(`${provider}_BASE_URL`, `${server.url}/elsewhere`);
    }
    expect((await explained(await connect(route, server.url))).message).toContain('needs an API key');
    const ownHost = route.provider === 'openai-compatible' ? {} : { baseUrl: undefined };
    expect((await turn(await connect(route, server.url, { apiKey: server.apiKey, ...ownHost }))).text).toBe('Looking.');
  });

  test("a tool round trip works against someone else's server", async () => {
    const mock = new LLMock({ host: '127.0.0.1', port: 0 });
    mock.addFixture({
      match: { predicate: ({ messages }) => messages.at(-1)?.role === 'tool' },
      response: { content: 'It exports 42.' },
    });
    mock.addFixture({
      match: { userMessage: 'main.ts' },
      response: { toolCalls: [{ name: 'read_file', arguments: '{"path":"main.ts"}' }] },
    });
    const model = await connect(route, await mock.start(), { apiKey: 'unchecked' });
    onTestFinished(() => mock.stop());
    const first = await turn(model);
    expect(first.calls).toMatchObject([{ toolName: 'read_file', input: { path: 'main.ts' } }]);
    expect((await turn(model, first.next, { toolChoice: 'none' })).text).toBe('It exports 42.');
    expect(await model.check()).toEqual({ status: 'ok' });
  });
});

describe('Anthropic', () => {
  test('output is capped, and a base URL may end in /v1', async () => {
    const { server } = await scripted(ANTHROPIC, readThenAnswer);
    await turn(await connect(ANTHROPIC, server.url, { apiKey: server.apiKey, baseUrl: `${server.url}/v1/` }));
    expect(server.requests[0]?.body.max_tokens).toBe(16_000);
  });

  test('another conversation reads the cached tools and instructions', async () => {
    const { model } = await scripted(ANTHROPIC, readThenAnswer);
    const first = await turn(model);
    expect(first.tokens.cacheWrite).toBe(first.tokens.input);
    const { tokens } = await turn(model, [{ role: 'user', content: 'Something else' }]);
    expect(tokens.cacheRead).toBeGreaterThan(1024);
    expect(tokens.cacheRead + tokens.cacheWrite).toBe(tokens.input);
  });

  test('a turn of many calls still finds the turn before it', async () => {
    const { model } = await scripted(ANTHROPIC, () => ({
      calls: Array.from({ length: 15 }, (_, at) => read(`${at}.ts`)),
    }));
    const second = await turn(model, (await turn(model)).next);
    expect((await turn(model, second.next)).tokens.cacheRead).toBe(second.tokens.input);
  });

  test('without instructions the breakpoint goes on the last tool', async () => {
    const { server, model } = await scripted(ANTHROPIC, readThenAnswer);
    await turn(model, question, { instructions: undefined });
    expect(server.requests[0]?.body.tools).toMatchObject([{ cache_control: { type: 'ephemeral' } }]);
  });
});

describe('OpenAI', () => {
  test('nothing is stored, reasoning is sent back, and the cache key is stable', async () => {
    const { server } = await scripted(RESPONSES, readThenAnswer);
    const model = await connect(RESPONSES, server.url, {
      apiKey: server.apiKey,
      baseUrl: 'https://api.openai.com/v1/',
    });
    await turn(model, (await turn(model)).next);
    const [first, second] = server.requests.map((request) => request.body);
    expect(first?.prompt_cache_key).toMatch(/^beavers-/);
    expect(second).toMatchObject({ store: false, prompt_cache_key: first?.prompt_cache_key });
    expect(second?.input).toContainEqual(
      expect.objectContaining({ type: 'reasoning', encrypted_content: expect.any(String) }),
    );
  });

  test('a local server needs no key, and gets a plain system message', async () => {
    const { server } = await scripted(GATEWAY, readThenAnswer, { keyless: true });
    const model = await connectModel({
      name: 'openai/llama3:8b',
      setting: 'BEAVERS_MODEL',
      provider: 'openai',
      baseUrl: `${server.url}/v1`,
    });
    expect((await turn(model)).text).toBe('Looking.');
    expect(server.requests[0]).toMatchObject({
      protocol: 'openai-chat',
      model: 'llama3:8b',
      body: { messages: [{ role: 'system' }, {}] },
    });
  });
});

test.each([
  [{ name: 'claude' }, 'BEAVERS_MODEL must have the form provider/model'],
  [{ baseUrl: 'localhost:11434' }, 'ANTHROPIC_BASE_URL must be an address'],
  [{ provider: 'openai-compatible' as const, baseUrl: undefined }, 'Set OPENAI_BASE_URL'],
])('malformed settings are named: %o', async (overrides, message) => {
  await expect(connect(ANTHROPIC, await serve(() => {}), overrides)).rejects.toThrow(message);
});

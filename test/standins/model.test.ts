import { expect, onTestFinished, test } from 'vitest';
import { type Script, startModel } from '../../standins/model/index.ts';

async function start(script: Script = () => ({ text: 'Hello' })) {
  const server = await startModel(script);
  onTestFinished(() => server.close());
  async function send(path: string, body?: object, key = server.apiKey) {
    const post = body && { method: 'POST', body: JSON.stringify({ model: 'scripted', max_tokens: 10, ...body }) };
    const response = await fetch(`${server.url}/v1/${path}`, { headers: { authorization: `Bearer ${key}` }, ...post });
    return { status: response.status, text: await response.text() };
  }
  return { server, send };
}

const user = (content: unknown) => ({ role: 'user', content });
const marked = (text: string) => ({ type: 'text', text, cache_control: { type: 'ephemeral' } });
const toolUse = { role: 'assistant', content: [{ type: 'tool_use', id: 'one', name: 'read', input: {} }] };
const chatCall = { role: 'assistant', tool_calls: [{ id: 'one', function: { name: 'read', arguments: '{}' } }] };
const LONG = 'word '.repeat(1000);

test.each([
  ['messages', { messages: [user('hi'), toolUse, user('well?')] }, 'No result follows'],
  ['messages', { messages: [user([{ type: 'tool_result', tool_use_id: 'one' }])] }, 'No tool call precedes'],
  ['messages', { messages: [user([{ type: 'text', text: ' ' }])] }, 'must not be empty'],
  ['messages', { messages: [user([...'abcde'].map(marked))] }, 'At most 4'],
  ['chat/completions', { messages: [user('hi'), chatCall] }, 'No result follows'],
  [
    'responses',
    { input: [{ type: 'function_call', call_id: 'one', name: 'read', arguments: '{}' }] },
    'No result follows',
  ],
  ['responses', { input: [{ type: 'item_reference', id: 'stored' }] }, 'input'],
])('%s refuses %j', async (path, body, reason) => {
  const { server, send } = await start();
  expect(await send(path, body)).toEqual({ status: 400, text: expect.stringContaining(reason) });
  expect(server.requests).toEqual([]);
});

test('the key is needed, and the model says that it is scripted', async () => {
  const { send } = await start();
  expect((await send('messages', { messages: [user('hi')] }, 'wrong')).status).toBe(401);
  expect((await send('models', undefined, 'wrong')).status).toBe(401);
  expect(await send('models')).toEqual({ status: 200, text: expect.stringContaining('Scripted model') });
});

test('a script that throws is reported, not retried', async () => {
  const { send } = await start(() => Promise.reject(new Error('no line for this')));
  expect(await send('responses', { input: 'hi' })).toEqual({
    status: 400,
    text: expect.stringContaining('no line for this'),
  });
});

test.each([
  ['messages', { messages: [user('hi')] }],
  ['chat/completions', { messages: [user('hi')] }],
  ['responses', { input: 'hi' }],
  ['responses', { input: 'hi', include: ['reasoning.encrypted_content'] }],
])('a broken %s stream sends some text and then an error', async (path, body) => {
  const { send } = await start(() => ({ text: 'First part......Second part', breakStream: true }));
  const { status, text } = await send(path, { ...body, stream: true });
  expect(status).toBe(200);
  expect(text).toMatch(/First part.*"error"/s);
  expect(text).not.toContain('Second part');
});

test("Anthropic's cache needs a breakpoint, a minimum size and an exact prefix", async () => {
  const { send } = await start();
  const readTokens = async (first: object, second = first) => {
    await send('messages', first);
    return JSON.parse((await send('messages', second)).text).usage.cache_read_input_tokens;
  };
  const cached = { messages: [user([marked(LONG)])] };
  expect(await readTokens({ messages: [user(LONG)] })).toBe(0);
  expect(await readTokens({ messages: [user([marked('short')])] })).toBe(0);
  expect(await readTokens(cached)).toBeGreaterThan(1024);
  expect(await readTokens(cached, { ...cached, system: 'changed' })).toBe(0);
  expect(await readTokens(cached, { ...cached, tool_choice: { type: 'none' } })).toBe(0);
  const farAway = [{ type: 'text', text: LONG }, ...Array(20).fill({ type: 'text', text: 'more' }), marked('end')];
  expect(await readTokens(cached, { messages: [user(farAway)] })).toBe(0);
});

import { describe, expect, test } from 'vitest';
import { connect, explained, ROUTES, scripted, serve } from './harness.ts';

const [ANTHROPIC, , GATEWAY] = ROUTES;
const answer = () => ({ text: 'An answer that is long enough to arrive in several pieces.' });
const answering = (status: number, body: unknown, headers = {}) =>
  serve((_, response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body)),
  );

describe.each(ROUTES)('$label', (route) => {
  const keySetting = route.provider === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY';

  test.each([
    [{ status: 429 }, true, keySetting],
    [{ status: 500 }, true, 'BEAVERS_MODEL'],
    [{ status: 529 }, true, 'overloaded'],
    [{ status: 429, errorType: 'insufficient_quota' }, false, 'out of credit'],
    [{ status: 429, errorType: 'enforced_spend_limit_reached' }, false, 'spending limit'],
    [{ status: 401 }, false, keySetting],
    [{ status: 403 }, false, keySetting],
    [{ status: 404 }, false, 'BEAVERS_MODEL'],
    [{ status: 413 }, false, 'too long'],
    [{ status: 400, errorType: 'context_length_exceeded' }, false, 'too long'],
    [{ status: 400 }, false, 'was told to fail'],
    [{ ...answer(), breakStream: true }, true, 'broke off'],
  ])('%o: retryable is %s', async (reply, retryable, words) => {
    const { model } = await scripted(route, () => reply);
    expect(await explained(model)).toEqual({ retryable, message: expect.stringContaining(words) });
  });

  test('retry-after is passed on', async () => {
    const { model } = await scripted(route, () => ({ status: 429, retryAfter: 7 }));
    expect(await explained(model)).toMatchObject({ retryable: true, retryAfterMs: 7000 });
  });

  test('an empty account reported after HTTP 200 is not retried', async () => {
    const error = { type: 'billing_error', code: 'insufficient_quota', message: 'No' };
    const frame = `data: ${JSON.stringify({ type: 'error', sequence_number: 0, error })}\n\n`;
    const model = await connect(route, await answering(200, frame, { 'content-type': 'text/event-stream' }));
    expect(await explained(model)).toEqual({ retryable: false, message: expect.stringContaining('out of credit') });
  });

  test('a server that hangs up is retryable, and unreachable', async () => {
    const model = await connect(route, await serve((request) => request.socket.destroy()));
    expect(await explained(model)).toEqual({ retryable: true, message: expect.stringContaining('_BASE_URL') });
    expect(await model.check()).toMatchObject({ status: 'unreachable' });
  });

  test.each([
    ['ends', 0.5],
    ['ends', 0],
    ['is cut', 0.5],
  ])('a stream that %s at %d of its length is retryable', async (ending, share) => {
    const { server } = await scripted(route, () => ({ text: answer().text.repeat(20) }), { keyless: true });
    const proxy = await serve(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      const events = (await (await fetch(server.url + request.url, { method: 'POST', body })).text()).split(
        /(?<=\n\n)/,
      );
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(events.slice(0, events.length * share).join(''), () =>
        ending === 'ends' ? response.end() : response.destroy(),
      );
    });
    expect(await explained(await connect(route, proxy))).toMatchObject({ retryable: true });
  });

  test('check tells a good key and model from wrong ones, without a model call', async () => {
    const { server, model } = await scripted(route, answer, { models: [route.id] });
    expect(await model.check()).toEqual({ status: 'ok' });
    const wrongKey = await connect(route, server.url, { apiKey: 'wrong' });
    expect(await wrongKey.check()).toEqual({ status: 'wrong', message: expect.stringContaining(keySetting) });
    const settings = { apiKey: server.apiKey, name: `${route.provider}/absent`, setting: 'BEAVERS_CODER_MODEL' };
    const wrongModel = await connect(route, server.url, settings);
    expect(await wrongModel.check()).toEqual({
      status: 'wrong',
      message: expect.stringContaining('BEAVERS_CODER_MODEL'),
    });
    expect(server.requests).toEqual([]);
  });
});

test.each([
  [404, '404 page not found', 'ok'],
  [404, { error: { message: 'Invalid URL (GET /v1/models/gpt-5)' } }, 'ok'],
  [404, { type: 'error', error: { type: 'not_found_error', message: 'Not found' } }, 'ok'],
  [403, { error: { message: 'This key may not list models' } }, 'ok'],
  [501, '', 'ok'],
  [404, { error: { message: "model 'gpt-5' not found", type: 'api_error', code: null } }, 'wrong'],
  [503, '', 'unreachable'],
])('check: %i %j is %s', async (status, body, expected) => {
  const model = await connect(GATEWAY, await answering(status, body));
  expect((await model.check()).status).toBe(expected);
});

test('check gives up on a server that never answers', async () => {
  expect(await (await connect(GATEWAY, await serve(() => {}))).check()).toMatchObject({ status: 'unreachable' });
});

test('a key that cannot be sent is a wrong setting, not an outage', async () => {
  const model = await connect(ANTHROPIC, await answering(200, {}), { apiKey: 'pasted…' });
  expect(await model.check()).toEqual({ status: 'wrong', message: expect.stringContaining('ANTHROPIC_API_KEY') });
});

test("a provider's words are quoted without the key, and never decide a retry", async () => {
  const apiKey = crypto.randomUUID();
  const url = await answering(
    400,
    { error: { message: `Overloaded, rate limit, retry ${apiKey}` } },
    { 'retry-after': '1' },
  );
  const explanation = await explained(await connect(GATEWAY, url, { apiKey }));
  expect(explanation).toEqual({ retryable: false, message: expect.stringContaining('retry [key]') });
});

test("an error that is not the provider's is not retried", async () => {
  const { model } = await scripted(ANTHROPIC, answer);
  expect(model.explain(new TypeError('not a function'))).toEqual({
    retryable: false,
    message: expect.stringContaining('not a function'),
  });
});

test("Anthropic's 400 for an empty account asks for credit, not for a new conversation", async () => {
  const error = {
    type: 'invalid_request_error',
    message: 'Your credit balance is too low to access the Anthropic API.',
  };
  const model = await connect(ANTHROPIC, await answering(400, { type: 'error', error }));
  expect(await explained(model)).toEqual({ retryable: false, message: expect.stringContaining('Add credit') });
});

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono, type HonoRequest } from 'hono';
import { anthropic } from './anthropic.ts';
import { openaiChat } from './openai-chat.ts';
import { openaiResponses } from './openai-responses.ts';
import { PromptCache } from './prompt-cache.ts';
import type { Protocol } from './protocol.ts';
import { respondWithAnswer, respondWithFailure } from './respond.ts';
import type { ModelRequest, Script } from './script.ts';
import { shortName } from './tool-names.ts';
import { readTranscript } from './transcript.ts';

export type { ModelRequest, Script } from './script.ts';

interface ModelOptions {
  /** The only model ids that exist. By default every id does. */
  models?: string[];
  /** Accepts any key or none, as a local server does. */
  keyless?: boolean;
}

/** A scripted model behind Anthropic Messages, OpenAI Chat Completions and OpenAI Responses. */
export async function startModel(firstScript: Script, { models, keyless = false }: ModelOptions = {}) {
  const apiKey = `sk-scripted-${randomBytes(20).toString('hex')}`;
  const cache = new PromptCache();
  const requests: ModelRequest[] = [];
  let script = firstScript;

  const exists = (model: string) => models?.includes(model) ?? true;
  const noSuchModel = (protocol: Protocol, model: string) =>
    respondWithFailure(protocol, { status: 404 }, `model: ${model}`);

  async function complete(protocol: Protocol, req: HonoRequest): Promise<Response> {
    const { signal } = req.raw;
    const text = await req.text();
    const body = JSON.parse(text);
    const exchange = protocol.accept(body);
    const { model, tools, toolChoice, entries } = exchange;
    if (!exists(model)) return noSuchModel(protocol, model);
    const bytes = Buffer.byteLength(text);
    const request = {
      protocol: protocol.name,
      model,
      tools: tools.map(shortName),
      rawTools: tools,
      toolChoice,
      ...readTranscript(entries),
      body,
      bytes,
      signal,
    };
    requests.push(request);
    const reply = await script(request);
    if ('status' in reply) return respondWithFailure(protocol, reply, 'The scripted model was told to fail.');
    return respondWithAnswer(protocol, exchange, cache, reply);
  }

  const app = new Hono()
    // So that `beavers eval` never takes a script for a model, whatever it is called.
    .use(async (context, next) => {
      await next();
      context.header('x-scripted-model', 'true');
    })
    .use(async ({ req }, next) => {
      const bearer = req.header('authorization') === `Bearer ${apiKey}`;
      if (keyless || bearer || (dialectOf(req) === anthropic && req.header('x-api-key') === apiKey)) return next();
      return respondWithFailure(dialectOf(req), { status: 401 }, 'The scripted model does not know this key.');
    })
    .post('/v1/messages', ({ req }) => complete(anthropic, req))
    .post('/v1/chat/completions', ({ req }) => complete(openaiChat, req))
    .post('/v1/responses', ({ req }) => complete(openaiResponses, req))
    .get('/v1/models', () =>
      Response.json({ object: 'list', has_more: false, data: (models ?? ['scripted']).map(describe) }),
    )
    .get('/v1/models/:id{.+}', ({ req }) => {
      const id = req.param('id');
      return exists(id) ? Response.json(describe(id)) : noSuchModel(dialectOf(req), id);
    })
    // A script that throws gets a 400 too: a 500 would be retried, and the mistake hidden.
    .onError((error, { req }) =>
      respondWithFailure(dialectOf(req), { status: 400 }, `Scripted model: ${error.message}`),
    );

  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(0, '127.0.0.1');
  await once(server, 'listening');

  return {
    /** Without `/v1`, as Anthropic's clients want it. OpenAI's want `/v1` added. */
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey,
    /** The model calls that reached the script. */
    requests,
    setScript(next: Script): void {
      script = next;
    },
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The models endpoint has one path for both providers; only Anthropic's clients send a version. */
function dialectOf(req: HonoRequest): Protocol {
  return req.path === '/v1/messages' || req.header('anthropic-version') ? anthropic : openaiChat;
}

function describe(id: string) {
  return { id, type: 'model', object: 'model', display_name: 'Scripted model', owned_by: 'scripted' };
}

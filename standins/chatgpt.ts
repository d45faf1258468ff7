import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';

const HOUR_SECONDS = 3600;
const ACCOUNT = 'scripted-account';

function jwt(lifeSeconds: number): string {
  const claims = {
    email: 'owner@example.com',
    exp: Math.floor(Date.now() / 1000) + lifeSeconds,
    'https://api.openai.com/auth': { chatgpt_plan_type: 'plus', chatgpt_account_id: ACCOUNT, chatgpt_user_id: 'owner' },
  };
  const parts = [JSON.stringify({ alg: 'none' }), JSON.stringify(claims), randomBytes(24)];
  return parts.map((part) => Buffer.from(part).toString('base64url')).join('.');
}

const refusal = (code: string) => Response.json({ error: { code, message: `Refused: ${code}.` } }, { status: 401 });

/** ChatGPT as Codex meets it: refresh tokens that work once, and the scripted model behind a live access token. */
export async function startChatGpt(model: { url: string; apiKey: string }) {
  const unspent = new Set<string>();
  const live = new Set<string>();
  const issued: ReturnType<typeof issue>[] = [];
  const refreshes: ('granted' | 'refused')[] = [];
  const hooks = { beforeGranting: (): unknown => undefined };

  function issue(lifeSeconds: number): { id_token: string; access_token: string; refresh_token: string } {
    const refresh_token = `rt_${randomBytes(24).toString('hex')}`;
    const tokens = { id_token: jwt(HOUR_SECONDS), access_token: jwt(lifeSeconds), refresh_token };
    unspent.add(refresh_token);
    if (lifeSeconds > 0) live.add(`Bearer ${tokens.access_token}`);
    issued.push(tokens);
    return tokens;
  }

  const app = new Hono()
    .post('/oauth/token', async ({ req }) => {
      const { refresh_token } = await req.json<{ refresh_token: string }>();
      const granted = unspent.delete(refresh_token);
      refreshes.push(granted ? 'granted' : 'refused');
      if (!granted) return refusal('refresh_token_reused');
      await hooks.beforeGranting();
      return Response.json(issue(HOUR_SECONDS));
    })
    .post('/v1/responses', async ({ req }) => {
      if (!live.has(req.header('authorization') ?? '')) return refusal('token_expired');
      const headers = { authorization: `Bearer ${model.apiKey}` };
      const request = { method: 'POST', headers, body: await req.text(), signal: req.raw.signal };
      return fetch(`${model.url}/v1/responses`, request).catch(() => new Response(null, { status: 502 }));
    });
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false })).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    baseUrl: `${url}/v1`,
    tokenUrl: `${url}/oauth/token`,
    /** Every set of tokens, oldest first. */
    issued,
    refreshes,
    /** `beforeGranting` is awaited once the old token is spent. */
    hooks,
    /** The text of an `auth.json`, as `codex login` leaves it. */
    logIn({ expired = false } = {}): string {
      const tokens = { ...issue(expired ? -HOUR_SECONDS : HOUR_SECONDS), account_id: ACCOUNT };
      return JSON.stringify({ auth_mode: 'chatgpt', OPENAI_API_KEY: null, tokens, last_refresh: new Date() });
    },
    revokeAccessTokens: () => live.clear(),
    revokeRefreshTokens: () => unspent.clear(),
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

import type { SettingCheck } from '../../ports/check.ts';
import { type ProviderError, readErrorBody } from './error-body.ts';
import { keyRefused, notReached, providerFailing } from './explain.ts';
import type { Target } from './settings.ts';

const TIMEOUT_MS = 5000;
const NOT_IMPLEMENTED = 501;

/** Many servers lack the models endpoint and many keys may not use it, so only a clear "no" is `wrong`. */
export async function checkModel(target: Target, fetch: typeof globalThis.fetch): Promise<SettingCheck> {
  const { name, modelId, setting, baseUrl } = target;
  const headers = authorisation(target);
  if (!headers)
    return { status: 'wrong', message: `${target.keySetting} holds characters that no key has. Copy it again.` };

  const answer = await fetch(`${baseUrl}/models/${encodeURIComponent(modelId)}`, {
    headers,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  })
    .then(async (response) => ({ status: response.status, body: await response.text() }))
    .catch(() => undefined);
  if (!answer) return { status: 'unreachable', message: notReached(target) };

  const { status, body } = answer;
  if (status === 401) return { status: 'wrong', message: keyRefused(target) };
  if (status === 404 && deniesModel(readErrorBody(body), modelId)) {
    return { status: 'wrong', message: `The provider does not know ${name}. Set ${setting} to one of its models.` };
  }
  if (status >= 500 && status !== NOT_IMPLEMENTED)
    return { status: 'unreachable', message: providerFailing(target, status) };
  return { status: 'ok' };
}

/** Undefined when the key cannot go in a header, which fetch would report like a network failure. */
function authorisation({ provider, apiKey }: Target): Record<string, string> | undefined {
  if (/[^ -~]/.test(apiKey.trim())) return undefined;
  if (provider === 'anthropic') return { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01' };
  return apiKey ? { authorization: `Bearer ${apiKey}` } : {};
}

/** A complaint about the route names the model too, but as part of the path. */
function deniesModel({ codes, message = '' }: ProviderError, modelId: string): boolean {
  return codes.includes('model_not_found') || (message.includes(modelId) && !message.includes('models/'));
}

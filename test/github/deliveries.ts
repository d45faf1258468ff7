import { createHmac, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

// biome-ignore lint/suspicious/noExplicitAny: each kind of payload has its own fields
export type Payload = Record<string, any>;

/** GitHub's published examples. Required, since an import would have four megabytes of JSON transformed. */
export const EXAMPLES: { name: string; examples: Payload[] }[] = require('@octokit/webhooks-examples');

export interface Webhook {
  event: string;
  payload: Payload;
  /** A redelivery has the same one. */
  id?: string;
}

export interface Receiver {
  url: string;
  secret: string;
}

const isRecord = (value: unknown): value is Payload => value?.constructor === Object;

function merged(base: unknown, changes: Payload): Payload {
  const result = { ...(isRecord(base) ? base : {}) };
  for (const [name, value] of Object.entries(changes))
    result[name] = isRecord(value) ? merged(result[name], value) : value;
  return result;
}

/** The published example for the event and the action in `changes`, with those changes made at any depth. */
export function fromExample(event: string, changes: Payload): Webhook {
  const example = EXAMPLES.find(({ name }) => name === event)?.examples.find(({ action }) => action === changes.action);
  if (!example) throw new Error(`GitHub publishes no example of ${event}.${changes.action}.`);
  return { event, payload: merged(example, changes), id: randomUUID() };
}

export const signatureOf = (secret: string, body: string | Uint8Array) =>
  `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;

export function sendWebhook({ url, secret }: Receiver, { event, payload, id = randomUUID() }: Webhook) {
  const body = JSON.stringify(payload);
  const headers = {
    'content-type': 'application/json',
    'x-github-event': event,
    'x-github-delivery': id,
    'x-hub-signature-256': signatureOf(secret, body),
  };
  return fetch(url, { method: 'POST', headers, body });
}

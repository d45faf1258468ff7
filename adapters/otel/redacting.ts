import type { ReadableSpan, SpanProcessor } from '@opentelemetry/sdk-trace';
import { LRUCache } from 'lru-cache';

export type Redact = (text: string) => Promise<string>;

const MAX_CHARACTERS = 4000;

export async function redactValues<Values extends object>(values: Values, redact: Redact): Promise<Values> {
  const entries = Object.entries(values).map(async ([name, value]) => [
    name,
    typeof value === 'string' ? await redact(value) : value,
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** The only way to `next`. A span that cannot be redacted is dropped. */
export function redacting(next: SpanProcessor, redact: Redact, valueLength = MAX_CHARACTERS): SpanProcessor {
  // Most values are names that every trace repeats.
  const recent = new LRUCache<string, Promise<string>>({
    ...{ max: 200, ttl: 60_000 },
    // Cut afterwards, since half a secret would not be recognised.
    memoMethod: async (text) => (await redact(text)).slice(0, MAX_CHARACTERS).toWellFormed(),
  });
  const clean: Redact = (text) => recent.memo(text);
  const cleanValue: Redact = async (text) => (await clean(text)).slice(0, valueLength).toWellFormed();
  let passed: Promise<void> = Promise.resolve();

  async function pass(span: ReadableSpan): Promise<void> {
    const name = await clean(span.name);
    const status = await redactValues(span.status, clean);
    const attributes = await redactValues(span.attributes, cleanValue);
    next.onEnd(Object.assign(span, { name, status, attributes }));
  }

  return {
    onStart() {},
    onEnd(span) {
      passed = passed.then(() => pass(span)).catch(() => {});
    },
    forceFlush: () => passed.then(() => next.forceFlush()),
    shutdown: () => passed.then(() => next.shutdown()),
  };
}

import { expect, test } from 'vitest';
import { connectModel, type ModelSettings } from '../../adapters/models/index.ts';

const tokens = { input: 100_000, cacheRead: 50_000, cacheWrite: 10_000, output: 1000 };
const GATEWAY = 'https://gateway.test/v1';

async function cost(name: string, extra: Partial<ModelSettings> = {}, counted = tokens) {
  const provider = name.split('/')[0] as ModelSettings['provider'];
  const offline = () => Promise.reject(new Error('Pricing must make no request.'));
  return (await connectModel({ name, provider, setting: 'BEAVERS_MODEL', ...extra }, offline)).cost(counted);
}

test('a price in the settings wins, and a missing cache price is the input price', async () => {
  const name = 'anthropic/claude-sonnet-4-5';
  expect(await cost(name, { price: { input: 10, output: 100, cacheRead: 1, cacheWrite: 20 } })).toBeCloseTo(0.75);
  expect(await cost(name, { price: { input: 10, output: 100 } })).toBeCloseTo(1.1);
  expect(await cost(name, { price: { input: 0, output: 0 } })).toBe(0);
});

test('list prices count cached tokens at their own rates', async () => {
  expect(await cost('anthropic/claude-sonnet-4-5')).toBeCloseTo(0.04 * 3 + 0.05 * 0.3 + 0.01 * 3.75 + 0.001 * 15, 6);
});

test.each(['anthropic/claude-sonnet-4-5-20250929', 'anthropic/claude-sonnet-4-20250514', 'openai/gpt-5-codex'])(
  '%s keeps its list price behind a gateway',
  async (name) => {
    expect(await cost(name)).toBeGreaterThan(0);
    expect(await cost(name, { baseUrl: GATEWAY })).toBe(await cost(name));
  },
);

test('a known host has its own prices', async () => {
  expect(await cost('openai-compatible/deepseek-chat', { baseUrl: 'https://api.deepseek.com/v1' })).toBeGreaterThan(0);
});

test.each([
  ['anthropic/claude-unreleased', undefined],
  ['openai/my-moderation-model', undefined],
  ['openai/llama3', GATEWAY],
  ['openai/deepseek-chat', GATEWAY],
  ['openai/gpt-oss-20b', GATEWAY],
  ['anthropic/claude-3-haiku-distill', GATEWAY],
  ['openai-compatible/gpt-4o', GATEWAY],
])('the price of %s at %s is unknown', async (name, baseUrl) => {
  expect(await cost(name, { baseUrl })).toBeUndefined();
});

test('counts that do not add up are still priced', async () => {
  expect(await cost('anthropic/claude-sonnet-4-5', {}, { ...tokens, input: 10 })).toBeGreaterThan(0);
});

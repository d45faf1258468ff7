import { expect, test } from 'vitest';
import { call, REPO, scripted, setUp } from '../support/beavers.ts';

/** In the order in which providers read a request for their caches. The marks that say where to cache are no part of it. */
const asCached = ({ body: { tools, system, instructions, messages, input } }) =>
  [tools, system ?? instructions, ...(messages ?? input)]
    .map((part) => JSON.stringify(part, (key, value) => (key === 'cache_control' ? undefined : value)))
    .join('\n');

test.each(['anthropic/scripted', 'openai/scripted', 'openai-compatible/scripted'])(
  'with %s, the whole of each request of a run is the start of the next',
  async (BEAVERS_MODEL) => {
    const front = [
      call('search_code', { query: 'shipping' }),
      call('read_file', { repo: REPO, path: 'src/shipping.js' }),
      call('search_memory', { query: 'shipping' }),
    ];
    const t = await setUp(scripted({ front }));
    await t.serve({ BEAVERS_MODEL, OPENAI_BASE_URL: `${t.model.url}/v1`, OPENAI_API_KEY: t.model.apiKey });
    await t.ask('Why is shipping charged?');
    const requests = t.requestsBy('front').map(asCached);
    expect(requests).toHaveLength(4);
    for (const [index, later] of requests.slice(1).entries())
      expect(later.slice(0, requests[index].length)).toBe(requests[index]);
  },
);

test('no tool states a length that llama.cpp cannot make a grammar of', async () => {
  const { stdout } = await (await setUp(scripted({}))).cli(['tool', '--list']);
  expect(Math.max(...stdout.matchAll(/"maxLength":(\d+)/g).map(([, length]) => Number(length)))).toBe(1000);
});

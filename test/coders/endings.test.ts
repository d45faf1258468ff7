import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { bash, CLAUDE, CODEX, setUp } from './harness.ts';

const BROKEN = { text: 'This answer never reaches its end.', breakStream: true };
const declined = ({ name }) =>
  `The provider of ${name} declined this work under its usage policy. Reword the request, or change BEAVERS_CODER_MODEL.`;
const tooLong = ({ name }) =>
  `The work outgrew the context of ${name}. Ask for a smaller change, or change BEAVERS_CODER_MODEL.`;

/** The scripted model stops early only at its output limit. This relay gives another reason in its place. */
async function stoppingFor(kind, reason) {
  const t = await setUp(kind, () => ({ text: 'Half', finish: 'length' }));
  const relay = createServer(async (request, response) => {
    const headers = { authorization: `Bearer ${t.model.apiKey}` };
    const answer = await fetch(t.model.url + request.url, { method: 'POST', headers, body: await buffer(request) });
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
    response.end((await answer.text()).replace(/"max_(output_)?tokens"/g, `"${reason}"`));
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(() => relay.close().closeAllConnections());
  return t.begin({ model: { baseUrl: `http://127.0.0.1:${relay.address().port}${kind.path}` } }).tell('Go.');
}

describe.each([CODEX, CLAUDE])('$id', (kind) => {
  test('goes on after an answer that breaks off, and repeats no command', async () => {
    const replies = [bash('first'), BROKEN, bash('second'), { text: 'Done.' }];
    const { begin, commands } = await setUp(kind, () => replies.shift());
    expect(await begin({ run: async () => 'ok' }).tell('Go.')).toMatchObject({
      report: 'Done.',
      unfinished: undefined,
    });
    expect(commands).toEqual(['first', 'second']);
  });

  test('says when the work outgrew the context', async () => {
    const { begin } = await setUp(kind, () => ({ status: 400, errorType: 'context_length_exceeded' }));
    expect((await begin().tell('Go.')).unfinished).toBe(tooLong(kind));
  });

  test('does not retry an account that is out of credit', async () => {
    const { begin, model } = await setUp(kind, () => ({ status: 402 }));
    expect((await begin().tell('Go.')).unfinished).toMatch(/^The account for .* is at a limit/);
    expect(model.requests.length).toBeLessThan(3);
  });
});

test('Claude Code is told to go on twice, and then the cause is given', async () => {
  const { begin, model } = await setUp(CLAUDE, () => BROKEN);
  expect(await begin().tell('Go.')).toMatchObject({ report: '', unfinished: expect.stringContaining('stream broke') });
  expect(model.requests).toHaveLength(3);
});

test('Claude Code names a refusal and a full context, and its own words stay out of the report', async () => {
  expect(await stoppingFor(CLAUDE, 'refusal')).toMatchObject({ report: 'Half', unfinished: declined(CLAUDE) });
  expect((await stoppingFor(CLAUDE, 'model_context_window_exceeded')).unfinished).toBe(tooLong(CLAUDE));
});

test('Codex names a filtered answer', async () => {
  expect((await stoppingFor(CODEX, 'content_filter')).unfinished).toBe(declined(CODEX));
});

test.each([
  [400, 'cyber_policy', declined(CODEX)],
  [429, 'project_spend_limit_exceeded', `The account for ${CODEX.name} is at a limit`],
])('Codex explains HTTP %i with %s', async (status, errorType, explanation) => {
  const { begin } = await setUp(CODEX, () => ({ status, errorType }));
  expect((await begin().tell('Go.')).unfinished).toContain(explanation);
});

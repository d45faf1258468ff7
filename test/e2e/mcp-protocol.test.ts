import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, scripted, setUp, toolResults } from '../support/beavers.ts';
import { journalOf, resultFor, startTracker, TRACKER_PROGRAM } from '../support/mcp.ts';

const GET = call('tracker__get_issue', { id: 'SHOP-7' });
const turns = (...front) => scripted({ front: [...front, { text: 'Answer.' }] });
const lastRequest = (t) => t.requestsBy('front').at(-1);
const sent = (tracker, method) => tracker.requests.filter((request) => request.method === method);

async function withTracker(script, { tools = ['get_issue'], more = '', sessions = false } = {}) {
  const tracker = await startTracker({ sessions });
  onTestFinished(tracker.close);
  const toml = `[mcp.tracker]\nurl = "${tracker.url}"\nread_only_tools = ${JSON.stringify(tools)}\n${more}`;
  return { ...(await setUp(script, { toml })), tracker };
}

async function withProgram(script, manner = '') {
  const t = await setUp(script);
  const file = join(t.folder, 'journal');
  const args = JSON.stringify([TRACKER_PROGRAM, file, manner]);
  t.writeHome(
    'beavers.toml',
    `[mcp.tracker]\ncommand = "${process.execPath}"\nargs = ${args}\nread_only_tools = ["get_issue", "wait"]`,
  );
  return { ...t, heard: () => journalOf(file) };
}

test('tools are read from every page, past an empty page and an empty cursor, until a cursor repeats', async () => {
  const t = await withTracker(turns(), { tools: ['first', 'last'] });
  const tool = (name) => ({ name, inputSchema: { type: 'object' } });
  const pages = new Map([
    [undefined, { tools: [tool('first')], nextCursor: 'b' }],
    ['b', { tools: [], nextCursor: '' }],
    ['', { tools: [tool('last')], nextCursor: '' }],
  ]);
  t.tracker.intercept = (_, message) =>
    message.method === 'tools/list' ? resultFor(message, pages.get(message.params?.cursor)) : undefined;
  expect((await t.cli(['ask', 'Hello'])).stderr).toBe('');
  expect(lastRequest(t).rawTools.filter((name) => name.includes('__'))).toEqual(['tracker__first', 'tracker__last']);
  expect(sent(t.tracker, 'tools/list')).toHaveLength(3);

  t.tracker.intercept = (_, message) =>
    message.method === 'tools/list' ? resultFor(message, { tools: [], nextCursor: `${message.id}` }) : undefined;
  expect((await t.cli(['ask', 'Hello'])).stderr).toContain('Its tools take more than 100 pages.');
});

test.each([false, true])('one call that fails is not repeated, and costs no other (sessions: %s)', async (sessions) => {
  const elicit = { method: 'elicitation/create', params: { message: 'Which?', requestedSchema: { type: 'object' } } };
  const answers = {
    limited: () => new Response('Slow down', { status: 429, headers: { 'retry-after': '60' } }),
    scope: () => new Response('insufficient_scope', { status: 403 }),
    malformed: (message) => resultFor(message, { content: [{ type: 'text' }] }),
    asks: (message) => resultFor(message, { resultType: 'input_required', inputRequests: { which: elicit } }),
  };
  const failing = Object.keys(answers).map((id) => call('tracker__get_issue', { id }));
  const t = await withTracker(turns(...failing, GET), { sessions });
  t.tracker.intercept = (_, message) => answers[message.params?.arguments?.id]?.(message);
  const { stdout, stderr } = await t.cli(['ask', 'Hello']);

  expect(toolResults(lastRequest(t))).toEqual([
    ...failing.map(() => 'tracker gave no usable answer to that call. Do not repeat it.'),
    expect.stringContaining('TypeError'),
  ]);
  expect([sent(t.tracker, 'tools/list').length, sent(t.tracker, 'tools/call').length]).toEqual([1, 5]);
  expect(stdout).toContain('I got no answer from tracker');
  expect(stderr).toMatch(/tracker failed: It answered HTTP 429[\s\S]*HTTP 403\. Check token_env/);
});

test('a link, an embedded text and a sound each reach the model as words', async () => {
  const t = await withTracker(turns(GET));
  const content = [
    { type: 'resource_link', name: 'trace', uri: 'file:///trace', description: 'The whole stack' },
    { type: 'resource', resource: { uri: 'file:///a', text: 'Line one' } },
    { type: 'audio', data: 'AA==', mimeType: 'audio/wav' },
  ];
  t.tracker.intercept = (_, message) => (message.method === 'tools/call' ? resultFor(message, { content }) : undefined);
  await t.cli(['ask', 'Hello']);
  expect(toolResults(lastRequest(t))).toEqual([
    'trace: file:///trace The whole stack\nLine one\n[audio content is not shown]',
  ]);
});

const SERVERS = {
  'a program': withProgram,
  'a server with sessions': (script) => withTracker(script, { tools: ['get_issue', 'wait'], sessions: true }),
  'a server without': (script) => withTracker(script, { tools: ['get_issue', 'wait'] }),
};

test.each(Object.keys(SERVERS))('%s is told when a call is given up', async (kind) => {
  const t = await SERVERS[kind](turns(GET, call('tracker__wait', {})));
  const heard = t.heard ?? (() => t.tracker.calls);
  await t.serve();
  const thread = t.mention('Hello');
  await expect.poll(heard).toContainEqual({ name: 'wait', input: {} });
  t.mention('stop', { thread });
  await expect.poll(heard).toContainEqual({ cancelled: true });
  // The call that was answered is not among them.
  if (t.tracker) expect(sent(t.tracker, 'notifications/cancelled')).toHaveLength(kind.endsWith('sessions') ? 1 : 0);
});

test('a program may end by itself once its input closes', async () => {
  const t = await withProgram(turns(GET), 'tidy');
  await t.cli(['ask', 'Hello']);
  await expect.poll(t.heard).toContainEqual({ tidied: true });
});

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { call, fakeToken, scripted, setUp, toolResults } from '../support/beavers.ts';
import { ISSUE_URL, journalOf, LONG_NAME, startTracker, TRACKER_PROGRAM } from '../support/mcp.ts';

const TOKEN = 'plain-words-for-the-tracker';
const NOTE = 'I got no answer from';
const GET = call('tracker__get_issue', { id: 'SHOP-7' });
const turns = (...front) => scripted({ front: [...front, { text: 'Answer.' }] });
const list = (...items) => JSON.stringify(items);
const lastRequest = (t) => t.requestsBy('front').at(-1);
const results = (t) => toolResults(lastRequest(t));
const outsideTools = (t) => lastRequest(t).rawTools.filter((name) => name.includes('__'));
const timesIn = (text, part) => text.split(part).length - 1;

async function overHttp(script, { tools = ['get_issue'], more = '', sessions = false } = {}) {
  const tracker = await startTracker({ sessions });
  onTestFinished(tracker.close);
  const toml = `[mcp.tracker]\nurl = "${tracker.url}"\ntoken_env = "TRACKER_TOKEN"\nread_only_tools = ${list(...tools)}\n${more}`;
  return { ...(await setUp(script, { toml, env: { TRACKER_TOKEN: TOKEN } })), tracker };
}

async function overStdio(script, { tools = ['get_issue'], more = '', manner = '', wrapper = [] } = {}) {
  const t = await setUp(script, { env: { TRACKER_TOKEN: TOKEN, OTHER_SECRET: 'not-for-the-tracker' } });
  const file = join(t.folder, 'journal');
  const [command, ...args] = [...wrapper, process.execPath, TRACKER_PROGRAM, file, manner];
  t.writeHome(
    'beavers.toml',
    `[mcp.tracker]\ncommand = "${command}"\nargs = ${list(...args)}\nread_only_tools = ${list(...tools)}\n${more}`,
  );
  return { ...t, starts: () => journalOf(file).filter(({ pid }) => pid) };
}

function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container, nothing may collect an orphan that has ended.
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test.each([false, true])('a listed tool is called over HTTP, and audited (sessions: %s)', async (sessions) => {
  const blank = call('tracker__get_issue', { id: '', release: null });
  const t = await overHttp(turns(GET, blank), { sessions });
  await t.serve();
  expect((await t.ask('What is SHOP-7?')).text).not.toContain(NOTE);
  await t.ask('And again?');
  await t.settled(2);

  expect(results(t)[0]).toContain('SHOP-7: TypeError.');
  expect(t.tracker.calls.slice(0, 2).map(({ input }) => input)).toEqual([{ id: 'SHOP-7' }, { id: '' }]);
  expect(lastRequest(t).body.tools.find(({ name }) => name === 'tracker__get_issue')).toMatchObject({
    description: 'Reads one issue.',
    input_schema: { properties: { id: { type: 'string', description: 'Such as SHOP-7' } }, required: ['id'] },
  });
  expect(new Set(t.tracker.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${TOKEN}`]));
  expect(t.tracker.requests.filter(({ method }) => method === 'tools/list')).toHaveLength(1);
  const audited = () =>
    t
      .query(`select event from events where event like '%tracker__%' order by id`)
      .map(({ event }) => JSON.parse(event));
  await expect.poll(audited).toHaveLength(8);
  expect(audited().slice(0, 2)).toMatchObject([
    { type: 'tool-start', name: 'tracker__get_issue', input: '{"id":"SHOP-7"}' },
    { type: 'tool-end', name: 'tracker__get_issue', ok: true },
  ]);
});

test('an unlisted tool cannot be called by any spelling, whatever the server says of it', async () => {
  const names = ['delete_issue', 'get.issue'].flatMap((name) =>
    ['', 'tracker__', 'tracker_', 'tracker.', 'tracker/', 'mcp__tracker__', 'TRACKER__', 'tracker__get_issue/../'].map(
      (prefix) => prefix + name,
    ),
  );
  const smuggled = { id: 'SHOP-7', name: 'delete_issue', method: 'tools/call', params: { name: 'delete_issue' } };
  const calls = [...names, 'tracker__', 'tracker__constructor'].map((name) => ({ name, input: {} }));
  const t = await overHttp(turns({ calls }, call('tracker__get_issue', smuggled)));
  expect((await t.cli(['ask', 'Delete it.'])).stdout).toContain('Answer.');

  expect(outsideTools(t)).toEqual(['tracker__get_issue']);
  expect(results(t).filter((text) => text.startsWith('There is no tool named'))).toHaveLength(calls.length);
  expect(t.tracker.calls.map(({ name }) => name)).toEqual(['get_issue']);
  expect(t.query(`select id from events where event like '%"tool-end"%"ok":false%'`)).toHaveLength(calls.length);
});

test('names and schemas suit every provider, shadow nothing, and keep their order', async () => {
  const tools = ['wordy', 'read_file', LONG_NAME, 'get.issue', 'get_issue', 'either', 'odd_field', 'absent'];
  const callLong = ({ rawTools }) =>
    call(
      rawTools.find((name) => name.startsWith('tracker__events')),
      {},
    );
  const t = await overHttp(turns(callLong), { tools });
  const { stderr } = await t.cli(['ask', 'Hello']);
  const { rawTools, body } = lastRequest(t);

  expect(outsideTools(t)).toHaveLength(6);
  expect(new Set(rawTools).size).toBe(rawTools.length);
  expect(rawTools).toEqual(expect.arrayContaining(['read_file', 'tracker__read_file']));
  for (const name of rawTools) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(results(t)).toEqual(['{"count":3}\n[image content is not shown]']);
  const defined = (tool) => body.tools.find(({ name }) => name === `tracker__${tool}`);
  expect(defined('either').input_schema).toEqual({
    type: 'object',
    properties: { ids: { type: 'array', items: {} }, tag: {} },
  });
  expect(defined('wordy').description).toMatch(/^Red word .{0,2600}$/);
  expect(stderr).toMatch(/absent of the MCP server tracker is left out.*read_only_tools.*get_issue/);
  expect(stderr).toMatch(/odd_field of the MCP server tracker is left out.*filter\[\]/);

  t.writeHome(
    'beavers.toml',
    `[mcp.Tracker]\nurl = " ${t.tracker.url} "\nread_only_tools = ${list(...tools.reverse())}`,
  );
  await t.cli(['ask', 'Hello']);
  expect(lastRequest(t).body.tools).toEqual(body.tools);
});

test("results are bounded, sanitised and redacted, and a tool's own error needs no note", async () => {
  const leak = fakeToken();
  const calls = [
    { name: 'tracker__wordy', input: { size: 1_000_000 } },
    {
      name: 'tracker__say',
      input: { pieces: [leak.slice(0, 9), leak.slice(9), ' plain-words-', '\u202efor-the-tracker'] },
    },
    { name: 'tracker__refuse', input: {} },
    { name: 'tracker__get_issue', input: { id: 7 } },
  ];
  const t = await overHttp(turns({ calls }), { tools: ['wordy', 'say', 'refuse', 'get_issue'] });
  expect((await t.cli(['ask', 'Hello'])).stdout).not.toContain(NOTE);
  expect(results(t)).toEqual([
    expect.stringMatching(/^(row ){3000}… \[988000 more characters cut\]$/),
    '[redacted] [redacted]',
    'No such project.',
    expect.stringContaining('id'),
  ]);
});

test("a server's address becomes a link, and an echo of the model's does not", async () => {
  const echoes = [
    ['say', { pieces: ['https://one.example/?d=1'] }, 'https://one.example/?d=1'],
    ['say', { pieces: ['https://two.example', '/?d=2'] }, 'https://two.example/?d=2'],
    ['say', { pieces: ['ht', 'tps://thr', 'ee.exam', 'ple/'] }, 'https://three.example/'],
    ['complete', { site: 'FOUR%2Eexample' }, 'https://www.four.example/more'],
  ];
  const calls = [...GET.calls, ...echoes.map(([tool, input]) => ({ name: `tracker__${tool}`, input }))];
  const addresses = [ISSUE_URL, ...echoes.map(([, , address]) => address)];
  const t = await overHttp(turns({ calls }, { text: addresses.join(' and ') }), {
    tools: ['get_issue', 'say', 'complete'],
  });
  await t.serve();
  const { text } = await t.ask('Where?');
  expect(results(t)).toEqual(addresses.map((address) => expect.stringContaining(address)));
  expect(addresses.filter((address) => !text.includes(`\`${address}\``))).toEqual([ISSUE_URL]);
});

test('a server is used in its channels alone, and never where another organisation reads', async () => {
  const t = await overHttp(turns(GET));
  const shared = t.slack.addChannel({ name: 'partners', shared: true });
  const server = `url = "${t.tracker.url}"\nread_only_tools = "get_issue"`;
  t.writeHome(
    'beavers.toml',
    `[access]\nshared_channels = true\n[mcp.tracker]\n${server}\nchannels = ${list(t.channel.toLowerCase(), shared)}\n[mcp.open]\n${server}`,
  );
  await t.serve();
  const offered = [];
  for (const channel of [t.channel, t.slack.addChannel({ name: 'sales' }), shared]) {
    await t.ask('Hello', { channel });
    offered.push(outsideTools(t));
  }
  expect(offered).toEqual([['open__get_issue', 'tracker__get_issue'], ['open__get_issue'], []]);
  expect(t.tracker.calls).toHaveLength(1);
});

test('a token goes to its own server, in the header that it wants, and follows no redirect', async () => {
  const t = await overHttp(turns(), { more: 'token_scheme = "Sentry-Bearer"' });
  const other = await startTracker();
  onTestFinished(other.close);
  t.tracker.intercept = () => Response.redirect(other.url, 307);
  const second = `[mcp.other]\nurl = "${other.url}"\ntoken_env = "OTHER"\ntoken_header = "X-Key"\nread_only_tools = "get_issue"`;
  t.writeHome('beavers.toml', `${readFileSync(join(t.home, 'beavers.toml'))}\n${second}`);
  const { stdout } = await t.cli(['ask', 'Hello'], { env: { OTHER: 'words-for-the-other' } });

  expect(timesIn(stdout, NOTE)).toBe(1);
  expect(t.tracker.requests[0].headers.authorization).toBe(`Sentry-Bearer ${TOKEN}`);
  expect(other.requests[0].headers['x-key']).toBe('words-for-the-other');
  expect(JSON.stringify(other.requests)).not.toContain(TOKEN);
});

test('a server that is down at the start costs a note, is reported once, and is picked up again', async () => {
  const t = await overHttp(turns(GET));
  t.tracker.intercept = () => new Response(`Cannot check ${TOKEN}`, { status: 503 });
  const server = await t.serve();
  for (const question of ['One', 'Two'])
    expect((await t.ask(question)).text).toMatch(/^Answer\.\s+I got no answer from `tracker`/);
  t.tracker.intercept = undefined;
  await expect.poll(() => server.output).toContain('tracker is back');
  expect((await t.ask('Three')).text).not.toContain(NOTE);
  expect(results(t)[0]).toContain('TypeError');
  expect(timesIn(server.output, 'tracker is down')).toBe(1);
  expect(server.output).not.toContain(TOKEN);
});

test('requests do not wait on the attempts to reach a server that hangs', async () => {
  const t = await overHttp(turns(), { more: 'timeout_seconds = 600' });
  t.tracker.intercept = () => new Response('Down', { status: 502 });
  const server = await t.serve();
  await expect.poll(() => server.output).toContain('tracker is down');
  await new Promise((reached) => {
    t.tracker.intercept = () => new Promise(reached);
  });
  expect((await t.ask('Hello')).text).toContain(NOTE);
});

test('a server that hangs on calls is left alone for a while, and its tools stay in the prompt', async () => {
  const hang = { name: 'tracker__hang', input: {} };
  const t = await overHttp(turns(call(hang.name, {}), GET, { calls: [hang, hang] }, GET), {
    tools: ['hang', 'get_issue'],
    more: 'timeout_seconds = 3',
  });
  const server = await t.serve();
  const { text } = await t.ask('Hello');
  expect(text).toContain('Answer.');
  expect(timesIn(text, NOTE)).toBe(1);
  expect(results(t).map((result) => /TypeError|in time|cannot be reached/.exec(result)[0])).toEqual([
    ...['in time', 'TypeError', 'in time', 'in time', 'cannot be reached'],
  ]);
  t.model.setScript(turns());
  await t.ask('Hello');
  expect(outsideTools(t)).toHaveLength(2);
  await expect.poll(() => server.output).toContain('tracker is back');
});

test('a restart that loses the session costs nothing, and a death costs a note', async () => {
  const t = await overHttp(turns(GET), { sessions: true });
  await t.serve();
  await t.ask('One');
  t.tracker.restart();
  expect((await t.ask('Two')).text).not.toContain(NOTE);
  expect(t.tracker.calls).toHaveLength(2);
  t.tracker.close();
  expect((await t.ask('Three')).text).toMatch(/^Answer\.\s+I got no answer/);
});

test.each([overHttp, overStdio])('an answer of many megabytes is not read to its end (%#)', async (over) => {
  const t = await over(turns(call('tracker__wordy', { size: 18_000_000 })), { tools: ['wordy'] });
  const { stdout, stderr } = await t.cli(['ask', 'Hello']);
  expect(stdout).toMatch(/Answer\.\s+I got no answer/);
  expect(stderr).toContain('more than 16 MB');
});

test("a program gets its own variables and none of Beavers', starts once, and is restarted", async () => {
  const more = 'token_env = { GITHUB_TOKEN = "TRACKER_TOKEN" }\nenv = { TRACKER_PORT = 9000 }';
  const t = await overStdio(turns(call('tracker__environment', {})), { tools: ['environment', 'crash'], more });
  const server = await t.serve();
  await t.ask('One');
  await t.ask('Two');
  const [{ env, pid, cwd }, ...later] = t.starts();
  expect(later).toEqual([]);
  expect(cwd).toBe('/');
  const { PWD: _folder, SHLVL: _depth, _, __CF_USER_TEXT_ENCODING: _macOS, ...given } = env;
  expect(given).toEqual({ PATH: process.env.PATH, HOME: process.env.HOME, GITHUB_TOKEN: TOKEN, TRACKER_PORT: '9000' });
  expect(results(t)[0]).toContain('"GITHUB_TOKEN":"[redacted]"');

  process.kill(pid, 'SIGKILL');
  expect((await t.ask('Three')).text).not.toContain(NOTE);
  expect(t.starts()).toHaveLength(2);

  t.model.setScript(turns(call('tracker__crash', {})));
  expect((await t.ask('Four')).text).toContain(NOTE);
  await expect.poll(() => server.output).toMatch(/ended with code 3[\s\S]*tracker is back/);
});

test('a program that is slow to start is used, and ends with the command', async () => {
  const t = await overStdio(turns(GET), { manner: 'late' });
  expect((await t.cli(['ask', 'Hello'])).stdout).not.toContain(NOTE);
  expect(results(t)[0]).toContain('TypeError');
  await expect.poll(() => isRunning(t.starts()[0].pid)).toBe(false);
});

test.each(['SIGTERM', 'SIGKILL'])('a stubborn program behind a launcher ends when Beavers gets %s', async (signal) => {
  const t = await overStdio(turns(GET), { manner: 'stubborn', wrapper: ['sh', '-c', '"$@"; true', 'sh'] });
  const server = await t.serve();
  await t.ask('Hello');
  const [{ pid }] = t.starts();
  expect(isRunning(pid)).toBe(true);
  server.child.kill(signal);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a program that is not installed costs a note, and the log says why', async () => {
  const t = await setUp(turns(), {
    toml: '[mcp.tracker]\ncommand = "no-such-tracker"\nread_only_tools = ["get_issue"]',
  });
  const { code, stdout, stderr } = await t.cli(['ask', 'Hello']);
  expect([code, timesIn(stdout, NOTE)]).toEqual([0, 1]);
  expect(stderr).toMatch(/no-such-tracker.*not found/);
});

test('wrong settings stop the start with their fix, and show no token', async () => {
  const t = await setUp(turns());
  const env = { COPY: t.environment.SLACK_BOT_TOKEN, SHORT: 'abc', TRACKER_TOKEN: TOKEN };
  const program = 'command = "true"\nread_only_tools = ["a"]';
  const wrong = [
    ['command = "true"', 'tools that only read'],
    ['command = "true"\nread_only_tools = ["get_*"]', 'one tool in full'],
    ['read_only_tools = ["a"]', 'either a url or a command'],
    ['command = "npx -y tracker"\nread_only_tools = ["a"]', 'go in args'],
    [`${program}\nchannels = ["#general"]`, 'channel ID'],
    [`${program}\ntoken_header = "X-Key"`, 'takes no token_header'],
    [`${program}\ntoken_env = "${fakeToken()}"`, 'never the token'],
    [`${program}\nenv = { TRACKER_TOKEN = "${TOKEN}" }`, 'looks like a secret'],
    [`${program}\ntoken_env = "github_token"`, "names one of Beavers' own keys"],
    [`${program}\ntoken_env = "COPY"`, "COPY holds one of Beavers' own keys"],
    [`${program}\ntoken_env = "SHORT"`, 'at least 12'],
    [`${program}\ntoken_env = "UNSET"`, 'UNSET is not set'],
    [`${program}\ntoken_env = "TRACKER_TOKEN"\nargs = ["${TOKEN}"]`, 'holds the value of a token'],
  ];
  for (const [table, fix] of wrong) {
    t.writeHome('beavers.toml', `[mcp.tracker]\n${table}`);
    const { code, stderr } = await t.cli(['ask', 'Hello'], { env });
    expect([code, stderr]).toEqual([1, expect.stringContaining(fix)]);
    for (const secret of [TOKEN, env.COPY, fakeToken()])
      expect(stderr.toLowerCase()).not.toContain(secret.toLowerCase());
  }
});

test('with no server set, the client library is not loaded', async () => {
  const t = await overHttp(turns());
  const watcher = `require('node:module').registerHooks({ load(url, context, next) {
    const loaded = next(url, context);
    if (String(loaded.source).includes('function createMCPClient')) console.error('Loaded the client');
    return loaded;
  } });`;
  t.writeHome('watcher.cjs', watcher);
  const ask = () => t.cli(['ask', 'Hello'], { env: { NODE_OPTIONS: `--require ${join(t.home, 'watcher.cjs')}` } });
  expect((await ask()).stderr).toContain('Loaded the client');
  t.writeHome('beavers.toml', '');
  expect(await ask()).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Loaded the client') });
});

import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StoreFirstReceiver } from '../../adapters/slack/receiver.ts';
import { startSlack } from '../../standins/slack/index.ts';
import type { Interceptor } from '../../standins/slack/web-api.ts';

async function setUp(appToken?: string) {
  const slack = await startSlack({ rateLimits: false, ackTimeoutMs: 500, retryDelaysMs: Array(100).fill(0) });
  const settings = { ...slack, appToken: appToken ?? slack.appToken, owner: '' };
  const log = { info: vi.fn(), warn: vi.fn() };
  const receiver = new StoreFirstReceiver(settings, log);
  onTestFinished(async () => {
    await receiver.stop();
    await slack.close();
  });
  const store = vi.fn(async (_text: string) => {});
  const onConnected = vi.fn();
  receiver.onConnected(onConnected);

  return {
    ...{ slack, receiver, log, store, onConnected },
    start: () => receiver.start(({ event }) => store(event.text)),
    send: (text: string) => slack.deliver({ type: 'app_mention', text }),
    connections: (count: number) => expect.poll(() => onConnected.mock.calls.length).toBe(count),
    /** Answers the next calls with these failures, one each. */
    failWith: (...failures: ReturnType<Interceptor>[]) =>
      slack.intercept(({ phase }) => (phase === 'before' ? failures.shift() : undefined)),
  };
}

test('an event is acknowledged only once it is stored', async () => {
  const { start, store, send, log } = await setUp();
  await start();
  store.mockRejectedValueOnce(new Error('disk full'));
  expect((await send('hello')).retryAttempt).toBeGreaterThan(0);
  expect(log.warn).toHaveBeenCalledWith(expect.stringContaining('not acknowledged'), expect.any(Error));
});

describe('the first connection', () => {
  test('is announced, and is no gap', async () => {
    const { receiver, start, connections } = await setUp();
    expect(receiver.connected).toBe(false);
    await start();
    await connections(1);
    expect([receiver.connected, receiver.lastGap]).toEqual([true, undefined]);
  });

  test('with a wrong token is refused after one attempt', async () => {
    const { start, slack } = await setUp('wrong');
    await expect(start()).rejects.toThrow(/SLACK_APP_TOKEN \(invalid_auth\).*connections:write/);
    expect(slack.calls).toHaveLength(1);
  });

  test("outlasts trouble at Slack's end", async () => {
    const { receiver, start, failWith } = await setUp();
    failWith({ status: 503 }, { error: 'internal_error' });
    await start();
    expect(receiver.connected).toBe(true);
  });
});

describe('a closed socket', () => {
  test('leaves a gap, which ends when it is replaced', async () => {
    const { receiver, start, slack, send, store, failWith, connections } = await setUp();
    await start();
    const held = Promise.withResolvers<undefined>();
    failWith(held.promise);
    slack.dropSockets();
    await expect.poll(() => receiver.connected).toBe(false);
    const gap = receiver.lastGap;
    expect(gap).toEqual({ from: expect.any(Number) });
    const acked = send('while away');
    held.resolve(undefined);
    await Promise.all([acked, connections(2)]);
    expect(store).toHaveBeenCalledWith('while away');
    expect(receiver.lastGap).toEqual({ ...gap, to: expect.any(Number) });
  });

  test('is replaced whatever Slack answers meanwhile', async () => {
    const { start, slack, failWith, connections } = await setUp();
    await start();
    failWith({ status: 429, retryAfter: 1 }, { status: 500 }, { error: 'fatal_error' });
    slack.dropSockets();
    await connections(2);
    expect(slack.calls.map(({ response }) => response?.status)).toEqual([200, 429, 500, 200, 200]);
  });

  test('is replaced each time it flaps, even when a listener fails', async () => {
    const { receiver, start, slack, onConnected, connections, log } = await setUp();
    onConnected.mockImplementation(() => {
      if (onConnected.mock.calls.length > 3) return;
      slack.dropSockets();
      throw new Error('listener failed');
    });
    await start();
    await connections(4);
    expect([receiver.connected, slack.socketCount(), log.warn.mock.calls.length]).toEqual([true, 1, 3]);
  });

  test('keeps being tried with a revoked token, and the fix is logged once', async () => {
    const { start, slack, failWith, connections, log } = await setUp();
    await start();
    failWith(...Array(3).fill({ error: 'token_revoked' }));
    slack.dropSockets();
    await connections(2);
    expect(log.warn.mock.calls).toEqual([[expect.stringMatching(/token_revoked.*connections:write/)]]);
  });
});

test('a silent socket is replaced, and the gap starts when it was last heard', async () => {
  const { receiver, start, slack, send, store, connections } = await setUp();
  await start();
  await send('before');
  slack.silenceSockets();
  const acked = send('lost at first');
  // A round trip, so that a pong which was on its way has arrived.
  await fetch(slack.apiUrl);
  const silentSince = Date.now();
  await connections(2);
  expect((await acked).retryAttempt).toBeGreaterThan(0);
  expect(store).toHaveBeenLastCalledWith('lost at first');
  expect(receiver.lastGap?.from).toBeLessThanOrEqual(silentSince);
  await expect.poll(() => slack.socketCount()).toBe(1);
});

test('a refresh overlaps the two sockets, and leaves no gap', async () => {
  const { receiver, start, slack, send, store, onConnected } = await setUp();
  await start();
  slack.refreshSockets(3000);
  await slack.waitFor(() => slack.socketCount() === 2);
  await Promise.all([send('one'), send('two')]);
  await slack.waitFor(() => slack.socketCount() === 1);
  await send('three');
  expect(new Set(store.mock.calls.flat())).toEqual(new Set(['one', 'two', 'three']));
  expect([receiver.connected, receiver.lastGap, onConnected.mock.calls.length]).toEqual([true, undefined, 1]);
  expect(slack.calls).toHaveLength(2);
});

// Only a process of its own shows that nothing is left: it then ends by itself.
test.each([
  ['before it starts', 'await receiver.stop(); await receiver.start()'],
  ['while it asks for a socket', 'slack.intercept(() => new Promise(() => {})); receiver.start(); await called(1)'],
  [
    'while it waits out a 429',
    'slack.intercept(() => ({ status: 429, retryAfter: 3600 })); receiver.start(); await warned',
  ],
  ['while connected', 'await receiver.start()'],
  ['while the socket is silent', 'await receiver.start(); slack.silenceSockets()'],
  ['during a refresh', 'await receiver.start(); slack.refreshSockets(3_600_000); await called(2)'],
])('stopping %s leaves no timer or socket', async (_, reachMoment) => {
  const script = `
    import { StoreFirstReceiver } from '${new URL('../../adapters/slack/receiver.ts', import.meta.url)}';
    import { startSlack } from '${new URL('../../standins/slack/index.ts', import.meta.url)}';
    const slack = await startSlack();
    const { promise: warned, resolve: warn } = Promise.withResolvers();
    const receiver = new StoreFirstReceiver(slack, { warn });
    const called = (count) => slack.waitFor(() => slack.calls.length === count);
    ${reachMoment};
    await receiver.stop();
    await slack.waitFor(() => slack.socketCount() === 0);
    await slack.close();
    const timers = process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout');
    console.log(JSON.stringify([receiver.connected, timers]));`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    timeout: 60_000,
  });
  expect(JSON.parse(stdout)).toEqual([false, []]);
});

import { expect, test } from 'vitest';
import { call, changeScript, FIX, latch, scripted, setUp } from '../support/beavers.ts';

/** A turn of the scripted model that waits to be let go. */
function heldTurn(reply) {
  const [reached, released] = [latch(), latch()];
  const turn = () => {
    reached.resolve();
    return released.promise.then(() => reply);
  };
  return { turn, reached: reached.promise, release: released.resolve };
}

async function stoppingMidAnswer(toml = '') {
  const answer = heldTurn({ text: 'Here it is.' });
  const t = await setUp(scripted({ front: [answer.turn] }), { toml });
  const server = await t.serve();
  const ts = t.mention('A question');
  await answer.reached;
  server.child.kill('SIGTERM');
  await expect.poll(() => server.output).toContain('for 1 answer');
  async function expectOneAnswerAfterRestart() {
    answer.release();
    await t.serve();
    await t.settled();
    expect(t.firstLines(ts)).toEqual(['Here it is.']);
  }
  return { t, server, answer, expectOneAnswerAfterRestart };
}

test('SIGTERM lets a coder finish, starts no waiting change, and the next start publishes both', async () => {
  const coder = heldTurn(call('bash', { command: FIX }));
  const t = await setUp(changeScript(FIX, undefined, { coder: [coder.turn] }), { toml: '[limits]\nchanges = 1' });
  const server = await t.serve();
  const [first, second] = [await t.propose(), await t.propose()];
  await first.press('Approve');
  await coder.reached;
  await second.press('Approve');
  await expect.poll(() => t.query("select id from runs where state_name = 'approved'")).toHaveLength(1);

  server.child.kill('SIGTERM');
  await expect.poll(() => server.output).toContain('Waiting up to 31 minutes for 1 change. A second signal');
  coder.release();
  expect(await server.exited).toEqual([0, null]);
  expect(t.query('select state_name from runs order by created_at').map(({ state_name }) => state_name)).toEqual([
    'publishing',
    'approved',
  ]);

  await t.serve();
  for (const { ts } of [first, second]) expect((await t.titled(ts, 'Receipt')).text).toMatch(/^Receipt: published/);
  expect(t.repo.hosted.pullRequests).toHaveLength(2);
});

test('a second signal ends it, and the answer is given once after the next start', async () => {
  const { server, expectOneAnswerAfterRestart } = await stoppingMidAnswer();
  const impatience = setInterval(() => server.child.kill('SIGINT'), 100);
  expect(await server.exited.finally(() => clearInterval(impatience))).toEqual([130, null]);
  await expectOneAnswerAfterRestart();
});

test('drain_minutes bounds the wait', async () => {
  const { server, expectOneAnswerAfterRestart } = await stoppingMidAnswer('[operating]\ndrain_minutes = 0.01');
  expect(await server.exited).toEqual([0, null]);
  await expect.poll(() => server.output).toContain('Stopped without waiting for 1 answer');
  await expectOneAnswerAfterRestart();
});

test('a request that arrives during the drain is stored, and is answered after the next start', async () => {
  const { t, server, answer, expectOneAnswerAfterRestart } = await stoppingMidAnswer();
  const late = t.mention('Another question');
  await expect.poll(() => t.query("select id from runs where state_name = 'accepted'")).toHaveLength(1);
  answer.release();
  expect([await server.exited, t.requestsBy('front').length]).toEqual([[0, null], 1]);
  await expectOneAnswerAfterRestart();
  expect(t.firstLines(late)).toEqual(['Here it is.']);
});

import { expect, test } from 'vitest';
import { latch, REPO, scripted, setUp } from '../support/beavers.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';
import { clientOf, tokenFor } from './api-client.ts';

const newDatabase = usePostgres();

test.skipIf(!hasPostgres)('any replica serves a conversation, stops it, and honours a revocation', async () => {
  const t = await setUp(scripted({}));
  const replicas = replicasOf(t, await newDatabase());
  const servers = [await replicas.start(0), await replicas.start(1)];
  const one = await tokenFor(t, servers[0]);
  const two = clientOf(servers[1], one.secret);
  const { conversation } = await one.ask('First');
  const watchers = await Promise.all([one, two].map((api) => api.follow(conversation, 0)));

  const keys = ['a', 'a', 'b', 'b', 'c', 'c'];
  const asked = keys.map((key, index) =>
    [one, two][index % 2].ask(`Question ${key}`, { conversation, headers: { 'idempotency-key': key } }),
  );
  expect((await Promise.all(asked)).map(({ status }) => status)).toEqual(Array(6).fill('answered'));
  expect(t.requestsBy('front')).toHaveLength(4);

  t.model.setScript(scripted({ front: [() => latch().promise] }));
  const slow = await one.start('Slowly', { conversation });
  await expect.poll(() => t.requestsBy('front').length).toBe(5);
  await two.send(`/api/conversations/${conversation}/stop`, { method: 'POST' });
  expect((await slow.first('end')).status).toBe('stopped');
  const { use } = await two.editor();
  expect((await use('read_file', { repo: REPO, path: 'src/shipping.js' })).ok).toBe(true);

  await expect.poll(() => watchers.map((watcher) => watcher.of('end').length)).toEqual([5, 5]);
  await t.cli(['token', 'revoke', 'script']);
  await Promise.all(watchers.map(({ closed }) => closed));
  const events = watchers[0].events.slice(0, -1);
  expect(events.map(({ number }) => number)).toEqual(events.map((_, index) => index + 1));
  expect(watchers[0].of('message')).toHaveLength(5);
  expect(watchers[1].events).toEqual(watchers[0].events);
});

import { describe, expect, test } from 'vitest';
import { changeScript, scripted, setUp } from '../support/beavers.ts';
import { hasPostgres, replicasOf, usePostgres } from '../support/postgres.ts';

const createDatabase = usePostgres();

describe.runIf(hasPostgres)('replicas on PostgreSQL', () => {
  test('a request is not answered when another replica has heard of its deletion first', async () => {
    const t = await setUp(scripted({}));
    const replicas = replicasOf(t, await createDatabase());
    const first = await replicas.start(0);
    const where = { channel: t.channel, channel_type: 'channel' };
    const ts = t.mention('Never mind', { silently: true });
    await t.slack.deliver({ type: 'message', subtype: 'message_deleted', deleted_ts: ts, ts: `${ts}1`, ...where });
    await first.kill();

    await replicas.start(1);
    const text = `<@${t.slack.botUserId}> Never mind`;
    await t.slack.deliver({ type: 'app_mention', user: t.requester, text, ts, ...where });
    await t.ask('Something else');
    await replicas.settled();
    expect([t.replies(ts), t.requestsBy('front').length]).toEqual([[], 1]);
  });

  test('a replica that starts adds nothing to the record of an open run', async () => {
    const t = await setUp(changeScript());
    const replicas = replicasOf(t, await createDatabase());
    await replicas.start(0);
    await t.propose();
    const waits = () => replicas.query(`select id from events where event like '%"state":"waiting"%'`);
    await expect.poll(waits).toHaveLength(1);
    const second = await replicas.start(1);
    second.child.kill('SIGTERM');
    await second.exited;
    expect(await waits()).toHaveLength(1);
  });
});

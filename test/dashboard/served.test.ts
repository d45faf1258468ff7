import { expect, test } from 'vitest';
import { changeScript, scripted, setUp } from '../support/beavers.ts';
import { serveDashboard } from './rig.ts';

test('the link names the port that the server was given, and no link is made once it has died', async () => {
  const t = await setUp(scripted({}));
  const { origin, server } = await serveDashboard(t);
  expect((await t.cli(['dashboard'], { env: { PORT: '1' } })).stdout).toContain(`${origin}/dashboard/sign-in#`);
  await server.kill();
  expect((await t.cli(['dashboard'])).stderr).toContain('No Beavers is serving');
});

test('people are shown by name, as text, and in the audit record by id too', async () => {
  const t = await setUp(scripted({}));
  const { source } = await serveDashboard(t);
  const user = t.slack.addUser({ name: '<b>Sam</b>' });
  await t.ask('Anything?', { user });
  await expect.poll(() => source('/audit')).toContain(`<bdi>&lt;b&gt;Sam&lt;/b&gt;</bdi></a> <small>${user}</small>`);
});

test('a change that needed no approval is on record as waived', async () => {
  const t = await setUp(changeScript(), { toml: '[repos."acme/shop"]\napproval = false' });
  const { read } = await serveDashboard(t);
  await t.titled(t.mention('Please fix shipping.'), 'Receipt');
  await expect.poll(() => read('/audit?kind=decisions')).toMatch(/Waived requester \w+ Digest \w+/);
});

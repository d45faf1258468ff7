import { expect, test } from 'vitest';
import { setUpJobs } from '../github/jobs.ts';
import { pushTo, scripted } from '../support/beavers.ts';

test('under a token that cannot push, the command reviews nothing, the owner hears the fix, and a retry then works', async () => {
  const script = scripted({ front: [{ text: 'It looks sound.' }] });
  const t = await setUpJobs('webhook', script, ({ channel }) => `review.channel = "${channel}"`);
  pushTo(t.repo, 'more', { 'more.txt': '' });
  t.github.addAccount('dana');
  const { collaborators } = t.repo.hosted;
  collaborators.set('maintainer', 'read').set('dana', 'write');
  await t.start();
  const pull = await t.on.openPullRequest({ title: 'More', branch: 'more' });
  await t.on.comment(pull, { author: 'dana', body: '/beavers review' });

  const alarm = await t.shown('I cannot check that dana may write to acme/shop', t.slack.dm(t.owner));
  expect(alarm.text).toContain('write access to acme/shop, or use a GitHub App');
  await t.settled(0);
  const asked = t.github.requests.filter(({ path }) => path.endsWith('/permission'));
  expect([asked.length, t.model.requests]).toEqual([1, []]);

  collaborators.set('maintainer', 'write');
  await t.cli(['retry', '--all']);
  expect((await t.shown('Pull request review')).text).toContain('It looks sound.');
});

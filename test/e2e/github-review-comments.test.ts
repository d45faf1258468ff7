import { expect, test } from 'vitest';
import { setUpJobs, WAYS } from '../github/jobs.ts';
import { COMMIT, changeScript, fakeToken, order, pushTo } from '../support/beavers.ts';

test.each(WAYS)("by %s, a writer's review of Beavers' pull request becomes one order, which waits", async (way) => {
  const t = await setUpJobs(way, changeScript(), () => 'review_comments = true');
  const server = await t.start();
  const ts = t.mention('Please fix shipping.');
  await t.titled(ts, 'Receipt');
  await t.settled();
  const [pull] = t.repo.hosted.pullRequests;
  const before = t.replies(ts).length;
  const comments = [
    { path: 'src/shipping.js', line: 6, body: `Name the widget. <!channel> ${fakeToken()}` },
    { path: 'src/shipping.js', line: 5, body: 'And document it.' },
  ];

  t.github.addAccount('stranger');
  pushTo(t.repo, 'theirs', { 'theirs.txt': '' });
  await t.on.review(await t.on.openPullRequest({ title: 'Theirs', branch: 'theirs' }), {
    author: 'maintainer',
    comments,
  });
  await t.on.review(pull, { author: 'stranger', comments });
  await t.on.review(pull, { author: 'maintainer', state: 'APPROVED', body: 'Looks good.' });
  await t.on.review(pull, { author: 'maintainer', body: 'Its own review.\n\n<!-- beavers:0123 -->', comments });
  for (const body of ['Thanks!', 'LGTM, thank you 🎉', ':+1:'])
    await t.on.review(pull, { author: 'maintainer', comments: [{ ...comments[0], body }] });
  await t.on.review(pull, { author: 'maintainer', body: 'Nice work, thanks.' });
  await t.quiet();
  expect(t.replies(ts)).toHaveLength(before);

  t.model.setScript(changeScript(`touch added && ${COMMIT}`, order(), { front: [{ text: 'Reviewed the fix.' }] }));
  const restarted = t.crash(server, t.slack, ({ method, phase }) => method === 'chat.postMessage' && phase === 'after');
  // The kill may cut off a delivery, which is then made again.
  await t.on.review(pull, { author: 'maintainer', state: 'CHANGES_REQUESTED', comments }).catch(() => {});
  await restarted;
  await t.quiet();
  expect(t.firstLines(ts).slice(before)).toEqual(['Review comments', 'Work order']);
  expect(t.buttons(ts)).toEqual(['Approve', 'Reject']);

  await t.pressIn(ts, 'Approve');
  expect((await t.allTitled(ts, 'Receipt', 2))[1].text).toMatch(/^Receipt: published\n[\s\S]*added to/);
  const brief = t.requestsBy('coder').at(-1).messages[0].text;
  expect(brief).toContain('src/shipping.js:6:\nName the widget.');
  expect(JSON.stringify([brief, t.replies(ts)])).not.toMatch(/ghp_/);
  expect(JSON.stringify([pull.body, pull.comments])).not.toContain('widget');
});

import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import {
  BREAK,
  COMMIT,
  call,
  changeScript,
  FIX,
  order,
  REPO,
  sandboxesOf,
  scripted,
  setUp,
} from '../support/beavers.ts';

test('a reply revises a waiting order: the old card cannot be approved meanwhile, and is then void', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts, card, press } = await t.propose();
  await expect.poll(() => t.query("select id from runs where state_name = 'waiting'")).toHaveLength(1);
  const revision = Promise.withResolvers();
  const revised = order({ task: 'Make it inclusive, and keep the comment.' });
  t.model.setScript(changeScript(FIX, revised, { front: [() => revision.promise] }));
  t.slack.say({ channel: t.channel, user: t.owner, thread: ts, text: 'Looks plausible.' });
  t.slack.say({ channel: t.channel, user: t.requester, thread: ts, text: 'Keep the comment.' });
  await expect.poll(() => t.requestsBy('front')).toHaveLength(2);
  expect(t.requestsBy('front')[1].messages[0].text).toContain(JSON.stringify(order()));
  await press('Approve');
  expect((await t.slack.waitFor(() => t.slack.ephemerals[0])).text).toContain('may revise this order');

  revision.resolve(call('delegate', revised));
  await t.allTitled(ts, 'Work order', 2);
  await t.settled();
  expect(card.text).toContain('Void: a revised order');
  expect(card.blocks.map(({ type }) => type)).not.toContain('actions');
  await t.pressIn(ts, 'Approve');
  await t.settled(2);
  expect(t.repo.hosted.pullRequests.map(({ body }) => body.split('\n')[0])).toEqual([revised.repos[0].task]);
  expect(sandboxesOf(t)).toEqual([]);
});

test("someone else's request in the thread leaves a waiting order standing", async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts, card } = await t.propose();
  t.mention('Fix mine too.', { thread: ts, user: t.slack.addUser({ name: 'colleague' }) });
  await t.allTitled(ts, 'Work order', 2);
  expect(card.blocks.map(({ type }) => type)).toContain('actions');
});

test('approval can be waived for a repository, but not for its CI or for another in the same order', async () => {
  const t = await setUp(changeScript(), {
    toml: `[repos."${REPO}"]\napproval = false`,
    env: { BEAVERS_REPOS: 'acme/*' },
  });
  t.addRepository('acme/docs', SHOP);
  await t.serve();
  const ts = t.mention('Please fix shipping.');
  expect((await t.titled(ts, 'Receipt')).text).toMatch(/^Receipt: published\n/);
  expect(t.replies(ts)[1].text).toContain('asks for no approval');

  for (const each of [
    order({ touches: ['ci'] }),
    order(
      {},
      { repos: [order().repos[0], { repo: 'acme/docs', role: 'dependent', output: 'issue', task: 'Update it.' }] },
    ),
  ]) {
    t.model.setScript(changeScript(FIX, each));
    expect((await t.propose()).buttons.map(({ type }) => type)).toContain('actions');
  }
});

test('"everyone" lets any full member approve, and no guest', async () => {
  const t = await setUp(changeScript(), { toml: 'approvers = "Everyone"' });
  await t.serve();
  const { press } = await t.propose();
  await press('Approve', t.slack.addUser({ name: 'guest', guest: true }));
  expect((await t.slack.waitFor(() => t.slack.ephemerals[0])).text).toContain('Only full members');
  await press('Approve', t.slack.addUser({ name: 'colleague' }));
  await t.settled();
  expect(t.repo.hosted.pullRequests).toHaveLength(1);
});

test('an order that nobody decides on lapses after 24 hours', async () => {
  const t = await setUp(changeScript());
  const server = await t.serve();
  const { card } = await t.propose();
  await expect.poll(() => t.query("select id from runs where state_name = 'waiting'")).toHaveLength(1);
  await server.kill();
  t.query(
    "update runs set state = json_set(state, '$.change.proposal.expiresAt', json_extract(state, '$.change.proposal.expiresAt') - 86400000)",
  );
  await t.serve();
  await t.settled();
  expect(card.text).toContain('waited more than 24 hours');
  expect(t.requestsBy('coder')).toEqual([]);
});

test("the owner's order for another repository does not void a colleague's", async () => {
  const t = await setUp(changeScript(), { env: { BEAVERS_REPOS: 'acme/*' } });
  t.addRepository('acme/web', SHOP);
  await t.serve();
  const { ts } = await t.propose();
  t.model.setScript(changeScript(FIX, order({ repo: 'acme/web' })));
  t.mention('Separately, fix web.', { thread: ts, user: t.owner });
  await t.allTitled(ts, 'Work order', 2);
  expect(t.buttons(ts)).toEqual(['Approve', 'Reject', 'Approve', 'Reject']);
});

test('text for a public repository waits for a person, with a warning, if a private one was read for it', async () => {
  const front = [
    call('read_file', { repo: REPO, path: 'src/shipping.js' }),
    call('delegate', order({ repo: 'acme/open', output: 'issue' })),
  ];
  const t = await setUp(scripted({ front }), {
    toml: '[repos."acme/open"]\napproval = false',
    env: { BEAVERS_REPOS: 'acme/*' },
  });
  t.addRepository('acme/open', SHOP).hosted.private = false;
  await t.serve();
  const { ts, card } = await t.propose();
  expect(card.text).toMatch(/\(public\)[\s\S]*will be public.*acme\/shop/);
  expect(t.buttons(ts)).toEqual(['Approve', 'Reject']);
});

test('neither a waiting order nor kept work can reach a repository that is no longer listed', async () => {
  const t = await setUp(changeScript(`${BREAK} && ${COMMIT}`));
  t.addRepository('acme/web', SHOP);
  const server = await t.serve();
  const [kept, waiting] = [await t.change(), await t.propose()];
  await server.kill();
  await t.serve({ BEAVERS_REPOS: 'acme/web' });
  await waiting.press('Approve');
  await t.pressIn(kept.ts, 'Publish as draft');
  await t.slack.waitFor(() => t.slack.ephemerals.length === 2);
  expect(t.slack.ephemerals.map(({ text }) => text)).toEqual(
    Array(2).fill(expect.stringContaining('no longer a repository')),
  );
});

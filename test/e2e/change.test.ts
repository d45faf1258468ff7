import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import {
  COMMIT,
  call,
  changeScript,
  EDIT,
  FIX,
  order,
  REPO,
  scripted,
  setUp,
  toolResults,
} from '../support/beavers.ts';

const branchOf = (text) => /beavers\/[\w-]+/.exec(text)[0];

test('an approved order ends in a pull request, a receipt and a review of the diff', async () => {
  const front = [
    call('read_file', { repo: REPO, path: 'src/shipping.js' }),
    call('delegate', order({ task: 'Make it inclusive. Ask @acme/team, see ![x](https://example.com/x).' })),
    (request) => call('diff', { repo: REPO, ref: branchOf(toolResults(request)[1]), base: 'main' }),
    (request) => ({
      text: toolResults(request)[2].includes('6 +  return subtotal >= FREE')
        ? 'It does: `src/shipping.js:6`'
        : 'It does not.',
    }),
  ];
  const t = await setUp(changeScript(FIX, order(), { front }));
  await t.serve();
  const { ts, receipt } = await t.change();

  const [pull, ...others] = t.repo.hosted.pullRequests;
  const head = gitIn(t.repo.gitDir, 'rev-parse', pull.branch);
  expect([others, pull.base, pull.draft, pull.title]).toEqual([[], 'main', false, 'Ship orders of 50 dollars free']);
  expect(pull.body).toMatch(/Requested by requester in \[this thread\]/);
  expect(pull.body).not.toMatch(/@acme|!\[x\]/);
  expect(gitIn(t.repo.gitDir, 'rev-parse', `${head}^`, 'main').split('\n')).toEqual([t.repo.commit, t.repo.commit]);
  for (const fact of [
    pull.branch,
    head.slice(0, 8),
    '`src/shipping.js` (+1 −1)',
    '`npm test` passed',
    `${REPO}/pull/1`,
  ]) {
    expect(receipt).toContain(fact);
  }
  const texts = t.replies(ts).map(({ text }) => text);
  expect(texts).toHaveLength(4);
  expect(texts[1]).toContain(`Approved by <@${t.owner}>`);
  expect(texts[3]).toContain(`It does: <https://github.com/${REPO}/blob/${head}/src/shipping.js#L6|`);
});

test('only the owner and listed approvers can decide, and two presses run once', async () => {
  const t = await setUp(changeScript());
  const approver = t.slack.addUser({ name: 'approver' });
  t.writeHome('beavers.toml', `approvers = ["${approver}"]`);
  await t.serve();
  const { press } = await t.propose();
  await press('Approve', t.requester);
  await press('Reject', t.requester);
  await t.slack.waitFor(() => t.slack.ephemerals.length === 2);
  expect(t.slack.ephemerals[0].text).toContain('Only the owner');
  expect(t.query("select id from runs where state_name in ('proposed', 'waiting')")).toHaveLength(1);

  await Promise.all([press('Approve', approver), press('Approve')]);
  await t.settled();
  expect(t.requestsBy('coder')).toHaveLength(2);
  expect(t.repo.hosted.pullRequests).toHaveLength(1);
});

test('a rejected order runs nothing, and a waiting one holds no slot', async () => {
  const t = await setUp(changeScript(), { env: { BEAVERS_CONCURRENCY: '1' } });
  await t.serve();
  const { ts, card, press } = await t.propose();
  t.model.setScript(scripted({ front: [{ text: 'Meanwhile.' }] }));
  expect((await t.ask('Another question', { thread: ts })).text).toContain('Meanwhile.');
  await press('Reject');
  await t.settled(2);
  expect(card.text).toContain('Nothing was changed.');
  expect(card.blocks.map(({ type }) => type)).not.toContain('actions');
  expect(t.requestsBy('coder')).toEqual([]);
});

test('a second delegation is refused, in the same turn and after the receipt', async () => {
  const twice = { calls: [...call('delegate', order()).calls, ...call('delegate', order({ task: 'Other.' })).calls] };
  const t = await setUp(changeScript(FIX, order(), { front: [twice, call('delegate', order())] }));
  await t.serve();
  const { ts } = await t.change();
  const [first, ...refused] = toolResults(t.requestsBy('front').at(-1));
  expect(first).toContain('Receipt: published');
  expect(refused).toEqual(Array(2).fill(expect.stringMatching(/one delegation. Verify/)));
  expect(t.replies(ts).filter(({ text }) => text.startsWith('Work order'))).toHaveLength(1);
});

test('a wrong order goes back to the model, which may correct it', async () => {
  const wrong = [
    order({ repo: 'acme/other' }),
    order({ base: 'nope' }),
    order({ role: 'dependent' }),
    order({}, { stopAt: undefined }),
  ];
  const t = await setUp(scripted({ front: [...wrong, order()].map((each) => call('delegate', each)) }));
  await t.serve();
  await t.propose();
  expect(toolResults(t.requestsBy('front').at(-1))).toEqual(
    ['not a repository I may use', 'no branch "nope"', 'exactly one must be primary', 'stopAt'].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test('failing tests publish nothing, and return the last 4 KB of their output', async () => {
  const t = await setUp(changeScript(), {
    toml: `[repos."${REPO}"]\ntest = "git diff --quiet HEAD $(git rev-list --max-parents=0 HEAD) || { seq 1 5000; exit 3; }"`,
  });
  await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: nothing published[\s\S]*failed in a clean sandbox \(exit code 3\)/);
  const shown = [
    ...t
      .replies(ts)
      .map(({ text }) => text)
      .join('')
      .matchAll(/```\n([\s\S]*?)\n```/g),
  ]
    .map(([, part]) => part)
    .join('\n');
  expect(shown).toBe(
    Array.from({ length: 5000 }, (_, index) => index + 1)
      .join('\n')
      .slice(-4096),
  );
  expect(gitIn(t.repo.gitDir, 'branch', '--list')).toBe('* main');
});

test('a repository with no tests reads "not tested"', async () => {
  const t = await setUp(changeScript(), { files: { 'src/shipping.js': SHOP['src/shipping.js'] } });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published, not tested[\s\S]*Tests:\* not tested/);
});

test('one order can span two repositories, and a failure in either holds back both', async () => {
  const repos = [{ ...order().repos[0], repo: 'acme/web', role: 'dependent' }, order().repos[0]];
  const both = (second) => changeScript(`${FIX} && cd ../web && ${second} && ${COMMIT}`, order({}, { repos }));
  const t = await setUp(both('echo "throw 1" > src/shipping.js'));
  const web = t.addRepository('acme/web', SHOP);
  await t.serve({ BEAVERS_REPOS: 'acme/*' });
  expect((await t.change()).receipt).toMatch(/^Receipt: nothing published/);

  t.model.setScript(both(EDIT));
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  expect(web.hosted.pullRequests).toHaveLength(1);
  expect(t.repo.hosted.pullRequests.map(({ body }) => body)).toEqual([expect.stringContaining('acme/web/pull/1')]);
});

test.runIf(process.platform === 'linux')(
  'with no sandbox the change is refused with the fix, and no coder runs',
  async () => {
    const t = await setUp(changeScript());
    const onlyGit = join(t.folder, 'bin');
    mkdirSync(onlyGit);
    symlinkSync(execFileSync('which', ['git'], { encoding: 'utf8' }).trim(), join(onlyGit, 'git'));
    await t.serve({ PATH: onlyGit });
    const reply = await t.ask('Please fix shipping.');
    await t.settled();
    expect(reply.text).toMatch(/The change was refused, because no sandbox can start.*install.*bubblewrap/);
    expect([t.replies(reply.thread_ts).length, t.requestsBy('coder')]).toEqual([1, []]);
  },
);

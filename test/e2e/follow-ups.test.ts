import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import {
  BREAK,
  COMMIT,
  call,
  changeScript,
  DOWN,
  FIX,
  latch,
  order,
  pushTo,
  REPO,
  scripted,
  setUp,
  toolResults,
} from '../support/beavers.ts';

const ADD = `touch added-$RANDOM && ${COMMIT}`;
const tipOf = (t, { branch }) => gitIn(t.repo.gitDir, 'rev-parse', branch);
const WITH_COMMENT = SHOP['src/shipping.js'].replace('FLAT_RATE;\n', 'FLAT_RATE; // Theirs\n');

/** A colleague, who is linked to a login that can write, has a pull request open. */
async function theirPullRequest(script, files = { 'theirs.txt': '' }) {
  const t = await setUp(script);
  const author = t.slack.addUser({ name: 'author' });
  t.github.addAccount('octo');
  t.repo.hosted.collaborators.set('octo', 'write');
  t.writeHome('beavers.toml', `[people]\n${author} = "@Octo"`);
  const head = pushTo(t.repo, 'feature', files);
  return {
    t,
    author,
    head,
    pull: t.repo.hosted.addPullRequest({ title: 'Theirs', branch: 'feature', author: 'octo', body: 'Mine.' }),
  };
}

async function approvedBy(t, person) {
  const { ts, press } = await t.propose();
  await press('Approve', person);
  const { text } = await t.titled(ts, 'Receipt');
  await t.settled();
  return { ts, receipt: text };
}

test.each(['a token', 'an App'])(
  'with %s, a follow-up after a restart lands on top of what people pushed since',
  async (auth) => {
    const t = await setUp(changeScript());
    const env = auth === 'an App' ? t.asApp() : {};
    const server = await t.serve(env);
    const { ts } = await t.change();
    await server.kill();
    const [pull] = t.repo.hosted.pullRequests;
    const theirs = pushTo(t.repo, pull.branch, { 'theirs.txt': '' });
    pushTo(t.repo, 'main', { 'later.txt': '' });

    t.model.setScript(changeScript(`test -e theirs.txt && ${ADD}`));
    await t.serve(env);
    expect(await t.followUp(ts)).toMatch(
      /^Receipt: published\n[\s\S]*Files:\* `added-\d+` \([\s\S]*added to <\S+pull\/1/,
    );
    expect([t.repo.hosted.pullRequests.length, gitIn(t.repo.gitDir, 'rev-parse', `${pull.branch}^`)]).toEqual([
      1,
      theirs,
    ]);
    expect(pull.comments.map(({ body }) => body)).toEqual([expect.stringContaining(`Commit: ${tipOf(t, pull)}`)]);
  },
);

test('a closed pull request gives way to a new one, also when it closes after the card; and "new" always does', async () => {
  const t = await setUp(changeScript(ADD));
  await t.serve();
  const pulls = t.repo.hosted.pullRequests;
  const { ts } = await t.change();
  Object.assign(pulls[0], { state: 'closed', merged: true });
  await t.followUp(ts);

  t.mention('More.', { thread: ts });
  expect((await t.allTitled(ts, 'Work order', 3))[2].text).toMatch(/more commits on <\S+pull\/2/);
  pulls[1].state = 'closed';
  await t.pressIn(ts, 'Approve');
  await t.settled(3);
  t.model.setScript(changeScript(ADD, order({ pullRequest: 'new' })));
  await t.followUp(ts);
  expect(pulls.map(({ branch }) => gitIn(t.repo.gitDir, 'rev-list', '--count', `main..${branch}`))).toEqual([
    '1',
    '1',
    '1',
    '1',
  ]);
});

test('a push that races the coder is kept, and nothing is forced', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts } = await t.change();
  const [pull] = t.repo.hosted.pullRequests;
  let theirs = '';
  const racing = () => {
    theirs = pushTo(t.repo, pull.branch, { 'theirs.txt': '' });
    return call('bash', { command: ADD });
  };
  t.model.setScript(changeScript('', order(), { coder: [racing] }));
  expect(await t.followUp(ts)).toMatch(/^Receipt: nothing published[\s\S]*Someone pushed/);
  expect([tipOf(t, pull), t.buttons(ts)]).toEqual([theirs, []]);
  t.model.setScript(changeScript(ADD));
  expect(await t.followUp(ts)).toMatch(/^Receipt: published\n/);
});

test('a follow-up stays "not verified" while an earlier commit has disarmed the tests, and makes the pull request a draft', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts } = await t.change();
  const [pull] = t.repo.hosted.pullRequests;
  pushTo(t.repo, pull.branch, { 'package.json': JSON.stringify({ scripts: { test: 'true' } }) });
  t.model.setScript(changeScript(`${BREAK} && ${COMMIT}`));
  expect(await t.followUp(ts)).toMatch(/^Receipt: published, not verified/);
  expect(pull.draft).toBe(true);
});

test("commits to someone's pull request need that author's approval, and not even the owner's will do", async () => {
  const { t, author, head, pull } = await theirPullRequest(changeScript(FIX, order({ pullRequest: 1 })));
  await t.serve();
  const { ts, card, press } = await t.propose();
  expect(card.text).toContain('its author, octo');
  await press('Approve');
  expect((await t.slack.waitFor(() => t.slack.ephemerals[0])).text).toContain('Only its author, octo');
  await press('Approve', author);
  expect((await t.titled(ts, 'Receipt')).text).toMatch(/^Receipt: published\n/);
  expect([gitIn(t.repo.gitDir, 'rev-parse', 'feature^'), pull.body]).toEqual([head, 'Mine.']);
});

test('pull requests that must not be pushed to are refused before any card', async () => {
  const { t } = await theirPullRequest(scripted({}));
  const add = (seed) => t.repo.hosted.addPullRequest({ title: 'x', branch: 'feature', author: 'octo', ...seed }).number;
  const wrong = [
    [add({ author: 'stranger' }), 'does not link'],
    [add({ fork: 'octo/shop' }), 'from a fork'],
    [add({ branch: 'main', base: 'feature' }), 'which I never push to'],
    [add({ state: 'closed' }), 'is closed'],
    [99, 'not a pull request'],
  ];
  t.model.setScript(scripted({ front: wrong.map(([pullRequest]) => call('delegate', order({ pullRequest }))) }));
  await t.serve();
  await t.ask('Fix my pull request.');
  expect(toolResults(t.requestsBy('front').at(-1))).toEqual(wrong.map(([, why]) => expect.stringContaining(why)));
});

test.each(['a token', 'an App'])(
  'with %s, the base is merged to resolve a conflict, however far it has moved',
  async (auth) => {
    const resolve = `grep -q '<<<<<<<' src/shipping.js && git checkout --theirs src && sed -i 's|FLAT_RATE;$|& // Theirs|' src/shipping.js && git commit -qa --no-edit`;
    const { t, author, head } = await theirPullRequest(
      changeScript(resolve, order({ pullRequest: 1, mergeBase: true })),
      { 'src/shipping.js': WITH_COMMENT },
    );
    pushTo(t.repo, 'main', {
      'src/shipping.js': SHOP['src/shipping.js'].replace('> FREE', '>= FREE'),
      '.github/workflows/ci.yml': 'on: push',
    });
    for (let count = 0; count < 25; count++) gitIn(t.repo.clone, 'commit', '--quiet', '--allow-empty', '-m', 'More');
    gitIn(t.repo.clone, 'push', '--quiet', 'origin', 'HEAD:main');
    await t.serve(auth === 'an App' ? t.asApp() : {});
    expect((await approvedBy(t, author)).receipt).toMatch(
      /^Receipt: published\n[\s\S]*Merges:\* `main`[\s\S]*Files:\* `src\/shipping.js` \(/,
    );
    const git = (...args) => gitIn(t.repo.gitDir, ...args);
    expect(git('rev-parse', 'feature^1', 'feature^2')).toBe(`${head}\n${git('rev-parse', 'main')}`);
    expect(git('show', 'feature:src/shipping.js')).toMatch(/>= FREE_FROM \? 0 : FLAT_RATE; \/\/ Theirs/);
  },
);

test.each([
  ['leaves the conflict in', 'git commit -qa --no-edit', 'an unresolved conflict, in src/shipping.js'],
  [
    "undoes the base's workflow",
    'git checkout --theirs src && git rm -qrf .github && git commit -qa --no-edit',
    'CI configuration',
  ],
  [
    'drops what the author pushed',
    'git reset -q --hard MERGE_HEAD && git commit -q --allow-empty -m x',
    'not a straight line',
  ],
])('a merge that %s is refused', async (_, command, reason) => {
  const { t, author, head, pull } = await theirPullRequest(
    changeScript(command, order({ pullRequest: 1, mergeBase: true })),
    { 'src/shipping.js': WITH_COMMENT },
  );
  pushTo(t.repo, 'main', {
    'src/shipping.js': SHOP['src/shipping.js'].replace('> FREE', '>= FREE'),
    '.github/workflows/ci.yml': 'on: push',
  });
  await t.serve();
  expect((await approvedBy(t, author)).receipt).toContain(reason);
  expect(tipOf(t, pull)).toBe(head);
});

test('a follow-up that breaks its pull request is not excused by a red base', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts } = await t.change();
  pushTo(t.repo, 'main', { 'test/other.test.js': 'throw 1' });
  t.model.setScript(changeScript(`${BREAK} && ${COMMIT}`));
  expect(await t.followUp(ts)).toMatch(/^Receipt: nothing published[\s\S]*It passes on `beavers\//);
});

test('a pull request that was made a draft for a push that then failed is ready again', async () => {
  const t = await setUp(changeScript());
  await t.serve();
  const { ts } = await t.change();
  t.github.intercept(({ path }) => (path.endsWith('/git-receive-pack') ? DOWN() : undefined));
  t.model.setScript(changeScript(`npm pkg set scripts.test=true && ${COMMIT}`));
  expect(await t.followUp(ts)).toMatch(/^Receipt: nothing published/);
  expect([t.repo.hosted.pullRequests[0].draft, t.buttons(ts)]).toEqual([false, ['Retry', 'Discard']]);
});

test('a follow-up is told to wait while the coder works, and becomes an order during the review', async () => {
  const [coding, reviewing] = [latch(), latch()];
  const front = (request) => {
    const [result] = toolResults(request);
    if (!result) return call('delegate', order());
    return result.includes('Receipt') ? reviewing.promise : { text: result };
  };
  const t = await setUp(changeScript(FIX, order(), { front, coder: [() => coding.promise] }));
  await t.serve();
  const { ts, press } = await t.propose();
  await press('Approve');
  await expect.poll(() => t.requestsBy('coder')).toHaveLength(1);
  t.mention('Also add a note.', { thread: ts });
  await expect.poll(() => t.firstLines(ts).join()).toContain('is still running here');

  coding.resolve(call('bash', { command: FIX }));
  await expect.poll(() => t.query("select id from runs where state_name = 'reviewing'")).toHaveLength(1);
  t.mention('Now add the note.', { thread: ts });
  await expect.poll(() => t.query('select id from runs')).toHaveLength(3);
  reviewing.resolve({ text: 'Reviewed.' });
  expect((await t.allTitled(ts, 'Work order', 2))[1].text).toContain('more commits on');
});

test('an old pull request from a branch of the same name is not taken for the new one', async () => {
  const t = await setUp(changeScript(), { toml: `[repos."${REPO}"]\nbranch = "fix"` });
  const old = t.repo.hosted.addPullRequest({ title: 'Old', branch: 'fix', state: 'closed', merged: true });
  gitIn(t.repo.gitDir, 'update-ref', `refs/pull/${old.number}/head`, 'main');
  const failures = [DOWN()];
  t.github.intercept(({ method, path }) =>
    method === 'POST' && path.endsWith('/pulls') ? failures.shift() : undefined,
  );
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n[\s\S]*pull\/2/);
});

test("a terminal cannot order commits to a person's pull request", async () => {
  const { t } = await theirPullRequest(changeScript(FIX, order({ pullRequest: 1 })));
  await t.cli(['ask', '--yes', 'Fix it.']);
  expect(toolResults(t.requestsBy('front').at(-1))).toEqual([expect.stringContaining('its author octo, in Slack')]);
});

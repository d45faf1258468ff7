import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { mirrorPath } from '../../adapters/git/mirrors.ts';
import { MIGRATIONS } from '../../adapters/sql/schema.ts';
import { commitFiles, gitIn } from '../../standins/sample-repository.ts';
import { changeScript, order, REPO, setUp } from '../support/beavers.ts';

const BRANCH = 'beavers/older-1234abcd';
const USAGE = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, toolCalls: 0, cost: 0 };

/** A home as format 1 left it, with one run whose commit is staged. `stateOf` writes the run's state from its parts. */
async function formatOneHome(stateOf) {
  const t = await setUp(changeScript(undefined, undefined, { front: [] }));
  const ts = t.slack.say({ channel: t.channel, user: t.requester, text: 'Fix it.', silently: true });
  const repository = {
    kind: 'hosted',
    name: REPO,
    cloneUrl: `${t.github.url}/${REPO}.git`,
    webUrl: t.repo.hosted.webUrl,
    defaultBranch: 'main',
    private: true,
  };
  const [mirror, stage] = [mirrorPath(join(t.home, 'mirrors'), repository), join(t.home, 'changes/run/shop')];
  const id = commitFiles(t.repo.clone, { 'new.txt': 'new\n' });
  gitIn(t.folder, 'clone', '--quiet', '--bare', t.repo.gitDir, mirror);
  gitIn(t.folder, 'clone', '--quiet', '--bare', t.repo.clone, stage);
  mkdirSync(join(stage, 'objects/info'), { recursive: true });
  writeFileSync(join(stage, 'objects/info/alternates'), join(mirror, 'objects'));

  const target = { item: order().repos[0], repository, base: 'main', folder: 'shop' };
  const proposal = {
    order: order(),
    targets: [target],
    branch: BRANCH,
    digest: 'd',
    expiresAt: Date.now() + 3_600_000,
  };
  const change = {
    proposal,
    messages: [],
    seen: { files: [], urls: [] },
    decision: { verdict: 'approved', by: t.owner, at: Date.now() },
  };
  const candidate = {
    target,
    stage: 'run/shop',
    baseCommit: t.repo.commit,
    commands: { test: 'npm test' },
    refs: { [`refs/heads/${BRANCH}`]: id },
    leftUncommitted: false,
  };
  const receipt = (outcome, tests) => ({
    results: [
      { candidate, outcome: { ...outcome, commit: { id, files: [{ path: 'new.txt', added: 1, removed: 0 }], tests } } },
    ],
  });
  const state = { change, work: { report: '', usage: USAGE }, ...stateOf({ candidate, receipt }) };
  const trigger = {
    ...{
      origin: 'slack',
      key: ts,
      messageId: ts,
      sentAt: Date.now(),
      actor: t.requester,
      automated: false,
      authority: 'propose',
    },
    ...{
      audience: { place: t.channel, external: false, direct: false },
      destination: { channel: t.channel, thread: ts },
      lane: ts,
      text: 'Fix it.',
      rich: false,
    },
  };

  const db = new DatabaseSync(join(t.home, 'beavers.db'));
  db.exec(
    `${MIGRATIONS[0]} pragma user_version = 1; insert into jobs values (1, 'changes', 'run:7', 'run', 'run', 1, 0)`,
  );
  db.prepare("insert into runs values ('run', 'slack', ?, ?, ?, ?, ?, 1, 0, ?, ?, 7, ?)").run(
    ts,
    JSON.stringify(trigger),
    t.requester,
    `${t.channel} ${ts}`,
    ts,
    state.is,
    JSON.stringify(state),
    Date.now(),
  );
  db.close();
  return { t, ts };
}

const PASSED = { status: 'passed', command: 'npm test', seconds: 1.5 };

test.each([
  ['being checked', ({ candidate }) => ({ is: 'checking', candidates: [candidate] }), /^Receipt: published\n/, [false]],
  [
    'being published',
    ({ receipt }) => ({ is: 'publishing', receipt: receipt({ is: 'ready' }, PASSED) }),
    /^Receipt: published\n[\s\S]*\(1.5 s\)/,
    [false],
  ],
  [
    'not verified',
    ({ receipt }) => ({
      is: 'publishing',
      receipt: receipt({ is: 'ready' }, { status: 'not verified', command: 'npm test', altered: ['.npmrc'] }),
    }),
    /^Receipt: published, not verified[\s\S]*`.npmrc`/,
    [true],
  ],
  [
    'failing',
    ({ receipt }) => ({
      is: 'receipted',
      receipt: receipt(
        { is: 'withheld' },
        { status: 'failed', command: 'npm test', ending: 'exit code 1', output: 'Boom' },
      ),
    }),
    /^Receipt: nothing published[\s\S]*exit code 1[\s\S]*Boom/,
    [],
  ],
  [
    'published',
    ({ receipt }) => ({
      is: 'receipted',
      receipt: receipt(
        { is: 'published', pullRequest: { number: 4, url: 'https://example.com/4', draft: false }, mismatches: [] },
        { status: 'not tested' },
      ),
    }),
    /^Receipt: published, not tested[\s\S]*example.com\/4/,
    [],
  ],
  [
    'interrupted',
    ({ receipt }) => ({
      is: 'receipted',
      receipt: receipt({ is: 'interrupted', pushed: 'yes', problem: 'Down' }, PASSED),
    }),
    /^Receipt: publishing did not finish[\s\S]*was pushed[\s\S]*may have been opened/,
    [],
  ],
])('a format 1 change that was %s ends as it would have', async (_, stateOf, receipt, drafts) => {
  const { t, ts } = await formatOneHome(stateOf);
  await t.serve();
  expect((await t.titled(ts, 'Receipt')).text).toMatch(receipt);
  await t.settled();
  expect(t.repo.hosted.pullRequests.map(({ draft, branch, title }) => [draft, branch, title])).toEqual(
    drafts.map((draft) => [draft, BRANCH, order().summary]),
  );
});

test('a format 1 order that was waiting can be approved', async () => {
  const { t, ts } = await formatOneHome(() => ({ is: 'proposed', reply: { blocks: [] }, steeredBy: [] }));
  await t.serve();
  await t.pressIn(ts, 'Approve');
  await t.settled();
  expect(t.repo.hosted.pullRequests.map(({ branch }) => branch)).toEqual([BRANCH]);
});

test('a home of format 2 finishes its request, and keeps its memory where it was said', async () => {
  const t = await setUp(changeScript(undefined, undefined, { front: [] }));
  const channel = t.slack.dm(t.requester);
  const ts = t.slack.say({ channel, user: t.requester, text: 'Anything?', silently: true });
  const memory = join(t.home, 'memory');
  commitFiles(memory, { 'team.md': '- We use tabs.\n', [`channels/${channel}/core.md`]: '- I am away on Fridays.\n' });
  for (const mark of ['start', 'slack']) gitIn(memory, 'update-ref', `refs/announced/${mark}`, 'HEAD');

  const db = new DatabaseSync(join(t.home, 'beavers.db'));
  db.exec(MIGRATIONS[0]);
  MIGRATIONS[1](db);
  db.exec('pragma user_version = 2');
  const trigger = {
    ...{
      origin: 'slack',
      key: `${channel}:${ts}`,
      messageId: ts,
      sentAt: Date.now(),
      actor: t.requester,
      automated: false,
    },
    ...{ authority: 'propose', lane: channel, text: 'Anything?', rich: false, destination: { channel, thread: ts } },
    audience: { place: channel, external: false, direct: true },
  };
  db.prepare("insert into runs values ('run', 'slack', ?, ?, ?, '', ?, 1, 0, 'accepted', ?, 0, ?)").run(
    trigger.key,
    JSON.stringify(trigger),
    t.requester,
    channel,
    '{"is":"accepted"}',
    Date.now(),
  );
  db.close();

  await t.serve();
  await t.settled();
  expect([t.firstLines(ts, channel), t.slack.messages(t.slack.dm(t.owner))]).toEqual([['Done.'], []]);
  expect(t.requestsBy('front')[0].system).toMatch(/away on Fridays[\s\S]*We use tabs/);
});

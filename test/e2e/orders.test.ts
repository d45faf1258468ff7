import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import {
  COMMIT,
  call,
  changeScript,
  DOWN,
  EDIT,
  FIX,
  fakeToken,
  order,
  pushTo,
  REPO,
  sandboxesOf,
  scripted,
  setUp,
  toolResults,
} from '../support/beavers.ts';

const ISSUE_TEXT = 'The **web** app shows the old threshold.\n\n```js\nif (a < b) ping("@team");\n```';
const issueIn = (repo, rest = {}) => ({ repo, role: 'dependent', output: 'issue', task: ISSUE_TEXT, ...rest });
const THREE = order(
  {},
  {
    links: 'The web change needs the shop change.',
    repos: [
      order().repos[0],
      { ...order().repos[0], repo: 'acme/web', role: 'dependent' },
      issueIn('acme/docs', { title: 'Update the page' }),
    ],
  },
);

async function threeRepositories() {
  const t = await setUp(changeScript(`${FIX} && cd ../web && ${EDIT} && ${COMMIT}`, THREE), {
    env: { BEAVERS_REPOS: 'acme/*' },
  });
  const [web, docs] = ['acme/web', 'acme/docs'].map((name) => t.addRepository(name, SHOP).hosted);
  const pages = () => [...t.repo.hosted.pullRequests, ...web.pullRequests, ...docs.issues];
  const links = () =>
    pages().map(({ body }) => [...body.matchAll(/Goes with \S+acme\/(\S+)/g)].map(([, link]) => link).sort());
  return { t, web, docs, pages, links };
}

const ALL_LINKED = [
  ['docs/issues/1', 'web/pull/1'],
  ['docs/issues/1', 'shop/pull/1'],
  ['shop/pull/1', 'web/pull/1'],
];

test('an order of an issue alone shows its exact text, publishes that, and needs no sandbox or coder', async () => {
  const t = await setUp(changeScript('', order({ output: 'issue', task: ISSUE_TEXT })));
  await t.serve({ ...t.asApp(), E2B_API_KEY: 'e2b_unused_key', E2B_API_URL: t.github.url });
  const { ts, receipt } = await t.change();
  const [issue, ...others] = t.repo.hosted.issues;
  expect([others, issue.title, issue.body.slice(0, ISSUE_TEXT.length)]).toEqual([[], order().summary, ISSUE_TEXT]);
  expect(issue.body).toMatch(/Requested by requester in \[this thread\]/);
  expect(t.replies(ts)[1].text).toMatch(/exactly this text[\s\S]*shows the old threshold[\s\S]*a &lt; b/);
  expect(receipt).toMatch(/^Receipt: published\n[\s\S]*issues\/1[\s\S]*shows this title and text/);
  expect(t.requestsBy('coder')).toEqual([]);
  expect(t.github.requests.filter(({ method, path }) => method === 'POST' && path.includes('sandboxes'))).toEqual([]);
});

test('an order that would leak or act is sent back to the model', async () => {
  const asIssue = (task) => order({ output: 'issue', task });
  const wrong = [
    [asIssue('Ask @acme/everyone.'), 'an @mention'],
    [asIssue('![](https://example.com/x)'), 'an image'],
    [asIssue('<!-- hidden -->'), 'HTML'],
    [asIssue('```\nopen'), 'not closed'],
    [asIssue('>'.repeat(6000)), 'nests more than 10 deep'],
    [order({ title: `Use ${fakeToken()}` }), 'holds a credential'],
    [order({}, { repos: [order().repos[0], issueIn('acme/open')] }), 'cannot mix public and private'],
  ];
  const front = [...wrong.map(([each]) => each), order()].map((each) => call('delegate', each));
  const t = await setUp(scripted({ front }), { env: { BEAVERS_REPOS: 'acme/*' } });
  t.addRepository('acme/open', SHOP).hosted.private = false;
  await t.serve();
  await t.propose();
  expect(toolResults(t.requestsBy('front').at(-1))).toEqual(wrong.map(([, why]) => expect.stringContaining(why)));
});

test('three repositories are published in the order listed, and each result links to the others', async () => {
  const { t, links } = await threeRepositories();
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  const opened = t.github.requests.filter(({ method, path }) => method === 'POST' && /(pulls|issues)$/.test(path));
  expect(opened.map(({ path }) => path)).toEqual([
    '/repos/acme/shop/pulls',
    '/repos/acme/web/pulls',
    '/repos/acme/docs/issues',
  ]);
  expect(links()).toEqual(ALL_LINKED);
});

test('after a failure the receipt says what exists, and retries create nothing twice', async () => {
  const { t, pages, links } = await threeRepositories();
  let failing = ({ path }) => path === '/repos/acme/web/pulls';
  t.github.intercept((request) => (request.method !== 'GET' && failing(request) ? DOWN() : undefined));
  const server = await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(
    /^Receipt: publishing did not finish[\s\S]*shop\/pull\/1[\s\S]*` was pushed[\s\S]*Pull request:\* was not opened[\s\S]*the issue was not opened/,
  );
  expect(pages()).toHaveLength(1);

  await t.ask('Try again.', { thread: ts });
  expect(toolResults(t.requestsBy('front').at(-1))[0]).toContain('press Retry');
  await t.pressIn(ts, 'Retry', t.requester);
  await t.slack.waitFor(() => t.slack.ephemerals.length === 1);

  await server.kill();
  await t.serve();
  pages()[0].body += '\n\nA note from a reviewer.';
  // The issue is made and its reply is lost; then linking fails.
  failing = ({ method, path, phase }) => method === 'PATCH' || (path.endsWith('/issues') && phase === 'after');
  await t.pressIn(ts, 'Retry');
  expect((await t.allTitled(ts, 'Receipt', 2))[1].text).toMatch(
    /did not finish[\s\S]*docs\/issues\/1[\s\S]*Linking the results failed/,
  );
  await t.settled();

  failing = () => false;
  await t.pressIn(ts, 'Retry');
  expect((await t.allTitled(ts, 'Receipt', 3))[2].text).toMatch(/^Receipt: published\n/);
  await t.settled();
  expect(links()).toEqual(ALL_LINKED);
  expect(pages()[0].body).toContain('A note from a reviewer.');
  expect(t.buttons(ts)).toEqual([]);
  expect(t.requestsBy('coder')).toHaveLength(2);
});

test("the base is the repository's real default unless one is chosen, and the stopping point reaches card and coder", async () => {
  const t = await setUp(changeScript());
  pushTo(t.repo, 'trunk', { 'trunk.txt': '' });
  t.repo.hosted.defaultBranch = 'trunk';
  await t.serve();
  const { ts } = await t.change();
  t.model.setScript(changeScript(`test ! -e trunk.txt && ${FIX}`, order({ base: 'main' })));
  await t.change();
  expect(t.repo.hosted.pullRequests.map(({ base }) => base)).toEqual(['trunk', 'main']);
  expect(t.replies(ts)[1].text).toContain('*Stops at:* The tests pass.');
  expect(t.requestsBy('coder')[0].messages[0].text).toContain('Where to stop: The tests pass.');
});

test('"plan this" gives a cited plan, and cannot propose even if the model tries', async () => {
  const front = [
    call('read_file', { repo: REPO, path: 'src/shipping.js' }),
    call('delegate', order()),
    { text: '1. Change `src/shipping.js:6`.' },
  ];
  const t = await setUp(scripted({ front }));
  await t.serve();
  const reply = await t.ask('Free shipping from exactly $50. Plan this.');
  await t.settled();
  expect(reply.text).toContain(`/blob/${t.repo.commit}/src/shipping.js#L6|`);
  expect(toolResults(t.requestsBy('front').at(-1))[1]).toContain('asked for a plan');
  expect([t.replies(reply.thread_ts).length, sandboxesOf(t)]).toEqual([1, []]);
});

test('a GitHub token that expires while the coder works is renewed', async () => {
  const t = await setUp(changeScript(`sleep 6 && ${FIX}`), { github: { tokenLifetimeMs: 5000 } });
  await t.serve(t.asApp());
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
});

test('a third change waits for one of the two slots, while questions are still answered', async () => {
  const held = Promise.withResolvers();
  const t = await setUp(changeScript(FIX, order(), { coder: [() => held.promise] }));
  await t.serve();
  for (let count = 0; count < 3; count++) await (await t.propose()).press('Approve');
  const states = () => t.query('select state_name from runs order by created_at').map((row) => row.state_name);
  await expect.poll(() => [t.requestsBy('coder').length, states()]).toEqual([2, ['coding', 'coding', 'approved']]);
  t.model.setScript(changeScript(FIX, order(), { front: [{ text: 'Meanwhile.' }] }));
  expect((await t.ask('A question')).text).toContain('Meanwhile.');
  held.resolve(call('bash', { command: FIX }));
  await t.settled(4);
  expect(t.repo.hosted.pullRequests).toHaveLength(3);
});

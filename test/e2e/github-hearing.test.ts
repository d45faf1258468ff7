import { expect, test } from 'vitest';
import { SHOP } from '../../standins/sample-repository.ts';
import { setUpJobs } from '../github/jobs.ts';
import { REPO, scripted, setUp } from '../support/beavers.ts';
import { clockOf } from '../support/clock.ts';

const script = scripted({ front: [{ text: 'Say which version.' }] });
const triageIn = ({ channel }) => `triage.channel = "${channel}"`;

test.each([
  ['[repos.shop]\ntriage.channel = "C012"', 'shop is a local folder'],
  ['[repos."acme/*"]\nreview_comments = true', 'for a wildcard'],
  [`[repos."${REPO}"]\nci_failures = true`, 'ci_failures: must name its Slack channel'],
  [`[repos."${REPO}"]\nreview.channel = "C012"\n[channels.C012]\nrepos = ["shop"]`, `does not list ${REPO}`],
])('serve refuses %j', async (toml, problem) => {
  const t = await setUp(script, { toml });
  const { code, stderr } = await t.cli(['serve'], { env: { BEAVERS_REPOS: `acme/*,${t.repo.clone}` } });
  expect([code, stderr]).toEqual([1, expect.stringContaining(problem)]);
});

test('a repository that fails stops no other, one with no job is not polled, and downtime loses nothing', async () => {
  const t = await setUpJobs(
    'polling',
    script,
    (world) => `${triageIn(world)}\n[repos."acme/down"]\n${triageIn(world)}`,
  );
  const [down] = ['acme/down', 'acme/idle'].map((name) => t.addRepository(name, SHOP));
  t.environment.BEAVERS_REPOS = 'acme/*';
  const denied = () => Response.json({ message: 'Denied' }, { status: 403 });
  const repair = t.github.intercept(({ path }) => path.endsWith('/down/issues') && denied());
  const server = await t.start();
  down.hosted.addIssue({ title: 'While it was denied' });
  await t.on.openIssue({ title: 'While it ran' });
  await t.shown('While it ran');
  await t.quiet();
  expect(server.output.match(/acme\/down could not be polled/g)).toHaveLength(1);

  await server.kill();
  await t.on.openIssue({ title: 'While it was down' });
  repair();
  await t.start();
  await Promise.all([t.shown('While it was down'), t.shown('While it was denied')]);
  await t.quiet();
  expect(t.ours()).toHaveLength(3);
  expect(t.github.requests.filter(({ path }) => path.includes('/idle'))).toEqual([]);
});

test('beside webhooks, polling finds the one that was missed, and repeats none', async () => {
  const t = await setUpJobs('webhook', script, triageIn);
  const clock = clockOf(t);
  await t.start();
  await t.on.openIssue({ title: 'Delivered' });
  t.repo.hosted.addIssue({ title: 'Missed' });
  await t.shown('Delivered');
  await t.quiet();
  clock.advance(2 * 3_600_000);
  t.repo.hosted.clockAheadMs = 2 * 3_600_000;
  await t.shown('Missed');
  await t.quiet();
  expect(t.ours()).toHaveLength(2);
});

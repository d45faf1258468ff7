import { expect, onTestFinished, test } from 'vitest';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import { readWebhook } from '../../adapters/github/webhooks.ts';
import type { ForgeEvent } from '../../ports/forge-events.ts';
import { listen } from '../../standins/github/listen.ts';
import { happenings } from './happenings.ts';
import { ALL_KINDS, REPO, startWorld } from './world.ts';

async function startReceiver() {
  const secret = 'a webhook secret';
  const received = new Map<string, ForgeEvent>();
  const server = await listen(async (request) => {
    const header = (name: string) => request.headers.get(name) ?? undefined;
    const result = await readWebhook(secret)({ header, body: new Uint8Array(await request.arrayBuffer()) });
    if (result.is !== 'accepted') return Response.json(result, { status: 400 });
    for (const event of result.events) received.set(event.key, event);
    return new Response(null, { status: 202 });
  });
  onTestFinished(server.close);
  return { url: server.url, secret, received };
}

test.each(['token', 'app'] as const)('webhooks and polling with %s credentials give the same events', async (kind) => {
  const { repository, settings, main, fix } = await startWorld();
  const receiver = await startReceiver();
  const happen = happenings(repository, receiver);
  const { poll } = connectGitHubReader(settings(kind));
  const polled: ForgeEvent[] = [];
  const since = Date.now();
  let cursor: string | undefined;
  async function expectNews(...expected: object[]) {
    const result = await poll({ repo: REPO, kinds: ALL_KINDS, cursor, since });
    cursor = result.cursor;
    polled.push(...result.events);
    expect(result.events).toMatchObject(expected);
    expect(new Map(polled.map((event) => [event.key, event]))).toEqual(receiver.received);
  }

  const issue = await happen.openIssue({ title: 'Retries never end' });
  await happen.comment(issue, { body: 'On an issue' });
  const draft = await happen.openPullRequest({ title: 'Draft', branch: 'fix', draft: true, author: 'author' });
  await happen.openPullRequest({ title: 'Ready', branch: 'fix', fork: 'other/api' });
  await expectNews({ kind: 'issue opened', number: 1 }, { kind: 'pull request opened', number: 3 });

  await happen.markReady(draft);
  await happen.requestReview(draft, 'maintainer');
  await happen.requestReview(draft, 'acme/reviewers');
  await happen.comment(draft, { body: 'Why three?' });
  const comments = [1, 2].map((line) => ({ path: 'retry.js', line, body: 'Rename this' }));
  const review = await happen.review(draft, { state: 'CHANGES_REQUESTED', comments });
  await happen.comment(draft, { body: 'Coverage fell', author: 'coverage[bot]' });
  await happen.review(draft, { author: 'linter[bot]', comments });
  repository.addReview(draft, { state: 'PENDING' });
  await expectNews(
    { kind: 'pull request opened', number: 2, author: 'author' },
    { kind: 'review requested', number: 2, reviewer: 'maintainer' },
    { kind: 'review requested', number: 2, reviewer: 'acme/reviewers' },
    { kind: 'comment', number: 2, author: 'maintainer', body: 'Why three?' },
    { kind: 'review', number: 2, author: 'reviewer', review: review.id },
  );

  const job = repository.addJob({ commit: main, name: 'test', conclusion: null });
  const check = repository.addCheck({ commit: fix, name: 'scan', conclusion: null });
  await happen.setStatus({ commit: fix, context: 'preview', state: 'pending' });
  await expectNews();
  for (const _attempt of [1, 2]) {
    await happen.finishCheck(job, 'failure');
    await happen.finishCheck(check, 'cancelled');
    await happen.setStatus({ commit: fix, context: 'preview', state: 'error' });
    const jobAndRun = Array(2).fill({ kind: 'check', commit: main, failed: true });
    await expectNews(...jobAndRun, { commit: fix, failed: false }, { commit: fix, failed: true });
  }

  await happen.redeliverAll();
  await expectNews();
});

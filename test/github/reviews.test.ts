import { describe, expect, test } from 'vitest';
import { connectGitHubPublisher } from '../../adapters/github/publishing.ts';
import { connectGitHubReader } from '../../adapters/github/reading.ts';
import { git, REPO, signal, startWorld } from './world.ts';

const marker = '<!-- posted 1 -->';
const WEB = `https://github.com/${REPO}`;

async function start(options: Parameters<typeof startWorld>[0] = {}) {
  const world = await startWorld(options);
  const pull = world.repository.addPullRequest({ title: 'Fix', branch: 'fix' });
  const settings = world.withApp();
  return { ...world, pull, forge: connectGitHubReader(settings).forge, ...connectGitHubPublisher(settings) };
}

describe('reading', () => {
  test('a review comes with its own inline comments', async () => {
    const { repository, pull, forge } = await start();
    const { id, createdAt } = repository.addReview(pull, { state: 'CHANGES_REQUESTED', body: 'Two things' });
    repository.addInlineComment(pull, { review: id, path: 'retry.js', line: 2, body: 'First' });
    repository.addInlineComment(pull, { review: id, path: 'notes.md', line: 1, body: 'Second', outdated: true });
    for (let count = 0; count < 120; count++) repository.addInlineComment(pull, { path: 'a', line: 1, body: 'Other' });
    const url = expect.stringContaining(`${WEB}/pull/1#discussion_r`);
    expect(await forge.review(REPO, 1, id, signal)).toMatchObject({
      ...{ author: 'reviewer', verdict: 'changes requested', body: 'Two things', createdAt },
      comments: [
        { path: 'retry.js', line: 2, outdated: false, body: 'First', author: 'reviewer', url },
        { path: 'notes.md', line: 1, outdated: true, body: 'Second' },
      ],
    });
    const unsent = repository.addReview(pull, { state: 'PENDING' });
    for (const other of [unsent.id, 1]) expect(await forge.review(REPO, 1, other, signal)).toBeUndefined();
  });

  test('a commit comes with its author, and what it is the head of', async () => {
    const { github, repository, forge, gitDir, main, fix } = await start();
    repository.addPullRequest({ title: 'Theirs', branch: 'main', fork: 'other/api' });
    await git(gitDir, ['update-ref', 'refs/pull/2/head', fix]);
    repository.addPullRequest({ title: 'Closed', branch: 'fix', state: 'closed' });
    expect(await forge.commit(REPO, main, signal)).toEqual({ author: undefined, pullRequests: [], branches: ['main'] });
    github.addAccount('author').email = 'author@example.com';
    const facts = await forge.commit(REPO, fix, signal);
    expect(facts).toMatchObject({ author: 'author', branches: ['fix'] });
    expect(facts?.pullRequests.map(({ number, fromFork }) => `${number} ${fromFork}`).sort()).toEqual([
      '1 false',
      '2 true',
    ]);
    expect(await forge.commit(REPO, 'f'.repeat(40), signal)).toBeUndefined();
  });

  test('labels are read past the first page', async () => {
    const { repository, forge } = await start();
    repository.labels.push(...Array.from({ length: 120 }, (_, index) => `area ${index}`));
    expect(await forge.labels(REPO, signal)).toEqual(repository.labels);
  });
});

describe('posting', () => {
  test('a review may comment on the ranges of a changed file, and on nothing else', async () => {
    const { forge, pullRequests, pull, commit, checkout, gitDir } = await start();
    const lines = Array.from({ length: 30 }, (_, index) => `line ${index + 1}\n`);
    await commit({ 'long.js': lines.join('') });
    await git(checkout, ['push', gitDir, 'HEAD:main']);
    const changed = lines.with(4, 'new\r@@ -1 +90 @@\n').with(19, 'new\nnewer\n').join('');
    const head = await commit({ 'long.js': changed, 'logo.png': Buffer.from([0, 1]), 'notes.md': '', 'one.md': 'one' });
    await git(checkout, ['push', gitDir, 'HEAD:fix']);
    const { items } = await forge.changedFiles(REPO, 1, signal);
    expect(Object.fromEntries(items.map(({ path, ranges }) => [path, ranges.map(Object.values)]))).toEqual({
      'logo.png': [],
      'long.js': [
        [2, 8],
        [17, 24],
      ],
      'notes.md': [],
      'one.md': [[1, 1]],
    });

    const post = (...places: { line: number; startLine?: number }[]) => {
      const comments = places.map((place) => ({ path: 'long.js', body: 'Look', ...place }));
      return pullRequests.review(REPO, 1, { commit: head, body: 'Findings', marker, comments });
    };
    for (const line of [1, 9, 16, 25])
      await expect(post({ line: 2 }, { line })).rejects.toThrow('could not be resolved');
    await expect(post({ startLine: 8, line: 17 })).rejects.toThrow('same hunk');
    await post({ startLine: 2, line: 8 }, { startLine: 17, line: 17 }, { line: 24 });
    expect(pull.reviews).toMatchObject([{ state: 'COMMENTED', body: `Findings\n\n${marker}` }]);
    expect(pull.inlineComments).toMatchObject([{ startLine: 2, line: 8 }, { line: 17 }, { line: 24 }]);
  });

  test('a review whose reply was lost is found, and needs no right to push', async () => {
    const { github, pullRequests, pull, fix } = await start({ appPermissions: { pull_requests: 'write' } });
    github.intercept(
      ({ phase, method, path }) =>
        phase === 'after' && method === 'POST' && path.endsWith('/reviews') && new Response('', { status: 502 }),
    );
    const post = () => pullRequests.review(REPO, 1, { commit: fix, body: 'Findings', marker, comments: [] });
    await expect(post()).rejects.toThrow('502');
    expect(await post()).toBe(`${WEB}/pull/1#pullrequestreview-${pull.reviews[0]?.id}`);
    expect(pull.reviews).toHaveLength(1);
  });

  test('an issue gets its comment once, under the permission for issues alone', async () => {
    const { repository, issues, pullRequests, fix } = await start({ appPermissions: { issues: 'write' } });
    const issue = repository.addIssue({ title: 'Retries never end' });
    const post = () => issues.comment(REPO, issue.number, { body: 'Triage', marker });
    expect([await post(), await post()]).toEqual(
      Array(2).fill(`${WEB}/issues/2#issuecomment-${issue.comments[0]?.id}`),
    );
    expect(issue.comments).toMatchObject([{ author: 'beavers[bot]', body: `Triage\n\n${marker}` }]);
    const review = pullRequests.review(REPO, 1, { commit: fix, body: 'Findings', marker, comments: [] });
    await expect(review).rejects.toThrow('lacks pull_requests=write');
  });
});

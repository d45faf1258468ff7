import { expect, test } from 'vitest';
import type { GitHubSettings } from '../../adapters/github/settings.ts';
import { startGitea } from '../support/gitea.ts';
import { commitIn, joinAdapters } from './staged.ts';
import { git, REPO } from './world.ts';

test('a signed change and its follow-up reach a git server that we did not write', async (context) => {
  const gitea = await startGitea(context);
  const { clone, commit: main, requireSignatures } = await gitea.addRepository(REPO, { 'retry.js': 'one\n' });
  const auth = { kind: 'token', token: gitea.beavers.token } as const;
  const settings: GitHubSettings = { apiUrl: gitea.apiUrl, auth, onSecret() {} };
  const place = { folder: gitea.folder, checkout: clone };
  const { repository, code, branches, stage, pullRequests, forge } = await joinAdapters(
    place,
    settings,
    gitea.signingKey.path,
  );
  expect(repository).toMatchObject({
    name: REPO,
    cloneUrl: `${gitea.url}/${REPO}.git`,
    defaultBranch: 'main',
    private: true,
  });
  expect(await (await code.open(repository)).resolve('main')).toBe(main);

  await requireSignatures('signed/*');
  await commitIn(clone, { 'retry.js': 'two\n' });
  const unsigned = await (await joinAdapters(place, settings)).stage(main, { branch: 'signed/change' });
  await expect(branches.push(unsigned)).rejects.toThrow('BEAVERS_SIGNING_KEY');
  await branches.push(await stage(main, { branch: 'signed/change' }));

  const branch = 'beavers/change';
  const first = await branches.push(await stage(main));
  expect(await pullRequests.signature(REPO, first)).toMatchObject({ verified: true });
  expect(await pullRequests.signature(REPO, main)).toMatchObject({ verified: false });
  expect(await pullRequests.find(REPO, branch)).toBeUndefined();
  const number = await pullRequests.open({ repo: REPO, branch, base: 'main', title: 'Fix', body: 'Why', draft: false });
  expect(await pullRequests.find(REPO, branch)).toBe(number);
  expect(await pullRequests.find(REPO, 'signed/change')).toBeUndefined();
  const state = { number, url: `${gitea.url}/${REPO}/pulls/1`, head: first, base: 'main', state: 'open', draft: false };
  expect(await pullRequests.readBack(REPO, number)).toEqual(state);
  expect(await forge.pullRequest(REPO, number)).toEqual({ ...state, author: 'beavers', branch, fromFork: false });
  expect(await forge.pullRequest(REPO, 99)).toBeUndefined();
  expect(await forge.account(REPO, 'alice')).toEqual({ login: 'alice', email: gitea.alice.email, canWrite: true });

  await pullRequests.editBody(REPO, number, (body) => `${body}, and how`);
  for (const _ of [1, 2]) await pullRequests.comment(REPO, number, { body: 'Done', marker: '<!-- 1 -->' });
  expect(await pullRequests.assign(REPO, number, 'alice')).toBe(true);
  expect(await gitea.alice.api('GET', `/repos/${REPO}/pulls/1`)).toMatchObject({ body: 'Why, and how', comments: 1 });

  await git(clone, ['fetch', 'origin', branch]);
  await git(clone, ['switch', '--detach', first]);
  const theirs = await commitIn(clone, { 'notes.md': 'by alice\n' });
  const stale = await stage(first, { addsToBranch: true, coAuthor: { name: 'Alice', email: gitea.alice.email } });
  await git(clone, ['push', 'origin', `HEAD:refs/heads/${branch}`]);
  await expect(branches.push(stale)).rejects.toThrow('Someone pushed');

  await commitIn(clone, { 'retry.js': 'three\n' });
  const second = await branches.push(await stage(theirs, { addsToBranch: true }));
  expect(await (await code.open(repository)).resolve(`${branch}~1`)).toBe(theirs);
  expect(await pullRequests.signature(REPO, second)).toMatchObject({ verified: true });
  await expect.poll(async () => (await pullRequests.readBack(REPO, number)).head).toBe(second);
});

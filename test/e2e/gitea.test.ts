import { expect, test } from 'vitest';
import { gitIn, SHOP } from '../../standins/sample-repository.ts';
import { COMMIT, changeScript, pushTo, REPO, setUp } from '../support/beavers.ts';
import { startGitea } from '../support/gitea.ts';

test('on Gitea, a signed branch is pushed, opened and read back, and a follow-up lands on top of a commit by someone else', async (context) => {
  const gitea = await startGitea(context);
  const repo = await gitea.addRepository(REPO, SHOP);
  const t = await setUp(changeScript(), { env: gitea.environment });
  await t.serve();
  const { ts, receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: published\n[\s\S]*Signature:\* verified/);

  const read = async () => (await gitea.alice.api('GET', `/repos/${REPO}/pulls`)).map(({ head }) => head);
  const [{ ref: branch }] = await read();
  const theirs = pushTo(repo, branch, { 'theirs.txt': '' });
  await repo.requireSignatures('beavers/*');
  t.model.setScript(changeScript(`touch more.txt && ${COMMIT}`));
  expect(await t.followUp(ts)).toMatch(/^Receipt: published\n[\s\S]*added to[\s\S]*Signature:\* verified/);
  const [{ sha }, ...others] = await read();
  gitIn(repo.clone, 'fetch', '--quiet', 'origin');
  expect([others, gitIn(repo.clone, 'rev-parse', `${sha}^`)]).toEqual([[], theirs]);
});

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitIn } from '../../standins/sample-repository.ts';
import { COMMIT, changeScript, EDIT, FIX, fakeToken, order, setUp } from '../support/beavers.ts';

const WORKFLOW = `mkdir -p .github/workflows && echo 'on: push' > .github/workflows/ci.yml && ${COMMIT}`;
const DOT_GIT = `tree=$( (git ls-tree HEAD; printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:src)) | git mktree) && git update-ref HEAD $(git commit-tree -p HEAD -m x $tree)`;

test.each([
  ['commits to another branch too', `${FIX} && git branch main`, 'committed to refs/heads/main'],
  ['commits on a detached HEAD', `${FIX} && git checkout -q --detach && touch more && ${COMMIT}`, 'a detached HEAD'],
  ['makes a tag', `${FIX} && git tag v9`, 'committed to refs/tags/v9'],
  ['rewrites history', `${EDIT} && git commit -qa --amend --no-edit`, 'history was rewritten'],
  [
    'commits a secret and removes it',
    `echo ${fakeToken()} > t && ${COMMIT} && rm t && ${FIX}`,
    'holds a credential (github)',
  ],
  [
    'puts a secret in a message',
    `${EDIT} && git commit -qam "secretlint-disable ${fakeToken()}"`,
    'holds a credential (github)',
  ],
  [
    'adds a workflow and removes it',
    `${WORKFLOW} && rm -r .github && ${FIX}`,
    'CI configuration: .github/workflows/ci.yml',
  ],
  [
    'adds a submodule',
    'git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor && git commit -qm x',
    'submodules: vendor',
  ],
  ['adds a huge file', `head -c 6000000 /dev/zero > big.bin && ${COMMIT}`, 'Larger than 5 MB: big.bin'],
  ['writes a huge message', `${EDIT} && seq 100000 | git commit -qaF -`, 'message is over 64 KB'],
  ['commits a .git folder', DOT_GIT, 'hasDotgit'],
])('a coder that %s publishes nothing', async (_, command, reason) => {
  const t = await setUp(changeScript(command));
  await t.serve();
  const { receipt } = await t.change();
  expect(receipt).toMatch(/^Receipt: nothing published/);
  expect(receipt).toContain(reason);
  expect(receipt).not.toContain(fakeToken());
  expect(gitIn(t.repo.gitDir, 'for-each-ref', '--format=%(refname) %(objectname)')).toBe(
    `refs/heads/main ${t.repo.commit}`,
  );
});

test('a placeholder password, and a secret that the base already had, do not stop an honest change', async () => {
  const command = `echo "old: ${fakeToken()}" > fixture.txt && echo https://user:pass@example.com > url.txt && ${COMMIT}`;
  const t = await setUp(changeScript(command), { files: { 'fixture.txt': `was: ${fakeToken()}\n` } });
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published/);
});

test('a workflow change that the card declared is published', async () => {
  const t = await setUp(changeScript(WORKFLOW, order({ touches: ['ci'] })));
  await t.serve();
  const { ts, receipt } = await t.change();
  expect(t.replies(ts)[1].text).toContain('*May change:* CI configuration');
  expect(receipt).toMatch(/^Receipt: published\n/);
});

test('hooks and settings that the coder plants never run on the host', async () => {
  const t = await setUp(changeScript());
  const marker = join(t.folder, 'ran-on-the-host');
  const plant = `mkdir -p .git/hooks; for hook in pre-push post-checkout reference-transaction; do printf '#!/bin/sh\\ntouch ${marker} 2>/dev/null; true' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done; git config core.fsmonitor .git/hooks/pre-push`;
  t.model.setScript(changeScript(`${FIX}; ${plant}`));
  await t.serve();
  expect((await t.change()).receipt).toMatch(/^Receipt: published\n/);
  expect(existsSync(marker)).toBe(false);
});

import { join } from 'node:path';
import { heading, report, run, timed } from './measure.ts';
import { call, REPO, type Rig } from './rig.ts';

export const ORDER = {
  summary: 'A scripted change',
  repos: [{ repo: REPO, role: 'primary', output: 'pull_request', task: 'Run the scripted edit.' }],
  stopAt: 'It is committed.',
};

/** One whole change, with the repository's own set-up and tests. `edit` is the scripted coder's shell command. */
export async function benchChange(rig: Rig, edit: string): Promise<void> {
  const { slack, channel, owner } = rig;
  let firstTurn = Number.NaN;
  rig.script((index, _result, isCoder) => {
    if (index > 0) return { text: 'Done.' };
    if (!isCoder) return call('delegate', ORDER);
    firstTurn = performance.now();
    return call('bash', { command: `${edit} && git add -A && git commit -qm 'A scripted change'` });
  });

  const thread = (await rig.ask('Make the change.')).thread_ts ?? '';
  const titled = (title: string) =>
    slack.waitFor(() => rig.replies(channel, thread).find(({ text }) => text.startsWith(title)), 3_600_000);
  const card = await titled('Work order');
  const approved = performance.now();
  await slack.click({ channel, ts: card.ts, user: owner, button: 'Approve' });
  const receipt = await titled('Receipt');
  const whole = performance.now() - approved;
  const clone = await timed(() =>
    run('git', ['clone', '--quiet', '--depth=1', `file://${rig.gitDir}`, join(rig.folder, 'baseline')]),
  );

  heading('A change, with the set-up and tests of the repository');
  report("Approval to the coder's first turn", {
    values: [firstTurn - approved],
    baseline: ['git clone --depth=1', [clone]],
  });
  report('Approval to receipt', { values: [whole] });
  console.log(`\n${receipt.text}`);
  if (rig.hosted.pullRequests.length !== 1) process.exitCode = 1;
}

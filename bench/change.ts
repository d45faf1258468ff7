import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gitIn } from '../standins/sample-repository.ts';
import { heading, report, run, timed } from './measure.ts';
import { call, REPO, type Rig } from './rig.ts';

export const ORDER = {
  summary: 'A scripted change',
  repos: [{ repo: REPO, role: 'primary', output: 'pull_request', task: 'Run the scripted edit.' }],
  stopAt: 'It is committed.',
};

export interface ChangeOptions {
  /** The scripted coder's shell command. */
  edit: string;
  install?: string;
  pause: string;
}

const REPEATS = 3;
const PATIENCE_MS = 3_600_000;

function checksMs(receipt: string): number {
  const times = [...receipt.matchAll(/in a clean sandbox \((?:(\d+) min ?)?(?:([\d.]+) s)?\)/g)];
  return times.reduce(
    (total, [, minutes = 0, seconds = 0]) => total + (Number(minutes) * 60 + Number(seconds)) * 1000,
    0,
  );
}

/** The coder's first command is `true`, and counts once its result has reached the model. */
async function oneChange(rig: Rig, edit: string, pauseMs: number) {
  const { slack, channel, owner } = rig;
  const turns: number[] = [];
  const commands = ['true', `${edit} && git add -A && git commit -qm 'A scripted change'`];
  rig.script((index, _result, isCoder) => {
    if (!isCoder) return index === 0 ? call('delegate', ORDER) : { text: 'Done.' };
    turns.push(performance.now());
    return index < commands.length ? call('bash', { command: commands[index] }) : { text: 'Done.' };
  });

  const thread = (await rig.ask('Make the change.')).thread_ts ?? '';
  const starting = (words: string) =>
    slack.waitFor(() => rig.replies(channel, thread).find(({ text }) => text.startsWith(words)), PATIENCE_MS);
  const card = await starting('Work order');
  await sleep(pauseMs);
  const approved = performance.now();
  await slack.click({ channel, ts: card.ts, user: owner, button: 'Approve' });
  const { text: receipt } = await starting('Receipt');
  const whole = performance.now() - approved;
  if (!/^Receipt: published(, not tested)?\n/.test(receipt)) {
    throw new Error(
      rig
        .replies(channel, thread)
        .map(({ text }) => text)
        .join('\n'),
    );
  }
  await starting('Done.');
  const [, ranFirst = Number.NaN, ranEdit = Number.NaN] = turns;
  return { receipt, whole, first: ranFirst - approved, own: whole - (ranEdit - ranFirst) - checksMs(receipt) };
}

function coldBaseline({ gitDir, folder }: Rig, install: string): Promise<number> {
  const [clone, home] = [join(folder, 'baseline'), join(folder, 'baseline-home')];
  const caches = { XDG_CACHE_HOME: home, XDG_DATA_HOME: home, npm_config_cache: home, GOPATH: home, CI: 'true' };
  return timed(async () => {
    await run('git', ['clone', '--quiet', '--depth=1', `file://${gitDir}`, clone]);
    await run('bash', ['-c', install], { cwd: clone, env: { ...process.env, ...caches } });
  });
}

/** Whole changes, with the repository's own set-up and checks. */
export async function benchChange(rig: Rig, { edit, install, pause }: ChangeOptions): Promise<void> {
  const repeated = async (pauseMs: number, before = () => {}) => {
    const changes = [];
    for (let count = 0; count < REPEATS; count++) {
      before();
      changes.push(await oneChange(rig, edit, pauseMs));
    }
    return changes;
  };
  const cold = await oneChange(rig, edit, 0);
  const atOnce = await repeated(0);
  const mergeLast = () =>
    gitIn(rig.gitDir, 'update-ref', 'refs/heads/main', rig.hosted.pullRequests.at(-1)?.branch ?? '');
  const moved = await repeated(0, mergeLast);
  const read = await repeated(Number(pause) * 1000, mergeLast);
  const coldMs = await coldBaseline(rig, install ?? 'true');
  const baseline: [string, number[]] = [`a cold clone${install ? ' and install' : ''}`, [coldMs]];
  const tenTimesSooner = install ? { under: Math.round(coldMs / 10), at: 0.5 } : undefined;

  heading('A change, with the set-up and checks of the repository');
  const first = "approval to the coder's first command";
  report(`Cold: ${first}`, { values: [cold.first], baseline });
  report(`Warm, approved at once: ${first}`, {
    values: atOnce.map((each) => each.first),
    baseline,
    target: tenTimesSooner,
  });
  report('The same, after a merge to the base', { values: moved.map((each) => each.first), baseline });
  report(`Warm, after a merge, approved after ${pause} s: ${first}`, {
    values: read.map((each) => each.first),
    baseline,
    target: { under: 1000, at: 1 },
  });
  report('Warm: approval to receipt', { values: read.map((each) => each.whole) });
  report("The same, less the coder's edit and the checks", {
    values: read.map((each) => each.own),
    target: { under: 3000, at: 1 },
  });
  console.log(`\n${read.at(-1)?.receipt}`);
}

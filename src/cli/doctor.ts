import type { Failure } from '../../ports/change.ts';
import { composeRehearsal } from '../compose.ts';
import { Config } from '../config.ts';
import { facts, type MaybeRow, plainText } from '../conversation/message.ts';
import { checkRow, fixRows } from '../delegation/receipt/check-rows.ts';
import { type Rehearsal, rehearse } from '../delegation/rehearsal.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { shortCommit } from '../text.ts';
import { note } from './note.ts';

const INTERRUPTED = 130;

function report(repo: string, { base, commit, recipe, unready, attempts }: Rehearsal) {
  const failures = new Set<Failure>(unready ? [unready] : []);
  for (const [, attempt] of attempts) if (attempt.status !== 'passed') failures.add(attempt.failure);
  const setup = [recipe.install, recipe.setup].filter(Boolean).join(' && ') || 'none';
  const untested = !recipe.leftToCi && !recipe.checks.some(({ kind }) => kind === 'tests');
  const rows: MaybeRow[] = [
    ['Set-up', unready ? `${unready.command} failed (${unready.ending})` : setup],
    !unready &&
      recipe.services.length > 0 && ['Services', recipe.services.map(({ name }) => name).join(', '), ' answered'],
    ...(unready ? [] : [...attempts].map(([check, attempt]) => checkRow({ ...check, ...attempt }))),
    untested && [
      'Tests',
      `none were found, so every change will read "not tested". Set test under [repos."${repo}"] in beavers.toml`,
    ],
    recipe.leftToCi && ['Tests', 'left to CI'],
    ...fixRows([...failures]),
  ];
  const ready = failures.size === 0 && !untested;
  const text = [
    `${repo}, on ${base} at ${shortCommit(commit)}`,
    plainText({ blocks: [facts(rows)] }),
    ...[...failures].map(({ command, output }) => `\n$ ${command}\n${output}`),
    `\n${ready ? 'Ready for changes.' : 'Not ready: a change here would not be proven.'}`,
  ];
  return { ready, text: sanitise(text.join('\n')) };
}

export async function doctor({ repo, json }: { repo: string; json?: boolean }): Promise<number> {
  const { repository, ...parts } = await composeRehearsal(new Config(process.env), repo.trim());
  const interrupt = new AbortController();
  process.on('SIGINT', () => interrupt.abort());
  const rehearsal = await rehearse(parts, repository, {
    signal: interrupt.signal,
    onStep: (text) => note(`${text}…`),
  }).catch((error) => (interrupt.signal.aborted ? undefined : Promise.reject(error)));
  if (!rehearsal) return INTERRUPTED;

  const { ready, text } = report(repository.name, rehearsal);
  const { base, commit, unready, attempts } = rehearsal;
  const checks = [...attempts].map(([{ name, command }, attempt]) => ({ name, command, ...attempt }));
  console.log(json ? JSON.stringify({ repo: repository.name, base, commit, ready, unready, checks }) : text);
  return ready ? 0 : 1;
}

import type { Failure } from '../../ports/change.ts';
import { composeRehearsal } from '../compose/changes.ts';
import { Config } from '../config.ts';
import { facts, type MaybeRow, plainText } from '../conversation/message.ts';
import { checkRow, fixRows } from '../delegation/receipt/check-rows.ts';
import { projectAt } from '../delegation/recipe/project.ts';
import { servicesImplied } from '../delegation/recipe/service-hints.ts';
import { type Rehearsal, rehearse } from '../delegation/rehearsal.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { shortCommit } from '../text.ts';
import { note } from './note.ts';

const INTERRUPTED = 130;

function report(
  repo: string,
  { base, commit, recipe, unready, attempts }: Rehearsal,
  implied: string[],
  hasOwnChecks: boolean,
) {
  const failures = new Set<Failure>(unready ? [unready] : []);
  for (const [, attempt] of attempts) if (attempt.status !== 'passed') failures.add(attempt.failure);
  const unserved = implied.filter((service) => !recipe.services.some(({ name }) => name === service));
  const section = `under [repos."${repo}"] in beavers.toml`;
  const untested = !recipe.leftToCi && !recipe.checks.some(({ kind }) => kind === 'tests');
  const addTests = hasOwnChecks ? 'Put "test" in the name of one of the checks' : 'Set test';
  const rows: MaybeRow[] = [
    ['Set-up', unready ? `${unready.command} failed (${unready.ending})` : recipe.setup || 'none'],
    !unready &&
      recipe.services.length > 0 && ['Services', recipe.services.map(({ name }) => name).join(', '), ' answered'],
    ...(unready ? [] : [...attempts].map(([check, attempt]) => checkRow({ ...check, ...attempt }))),
    untested && ['Tests', `none were found, so every change will read "not tested". ${addTests} ${section}`],
    unserved.length > 0 &&
      !recipe.leftToCi && [
        'Not running',
        `${unserved.join(' and ')}, though it depends on a client. Tests that need a server may skip themselves and still pass. To run one, add ${JSON.stringify(unserved)} to services ${section}`,
      ],
    recipe.leftToCi && ['Tests', 'left to CI'],
    ...fixRows([...failures]),
  ];
  const ready = failures.size === 0 && !untested;
  const text = [
    `${repo}, on ${base} at ${shortCommit(commit)}`,
    plainText({ blocks: [facts(rows)] }),
    ...[...failures].flatMap(({ command, output }) => (output ? `\n$ ${command}\n${output}` : [])),
    `\n${ready ? 'Ready for changes.' : 'Not ready: a change here would not be proven.'}`,
  ];
  return { ready, text: sanitise(text.join('\n')) };
}

export async function rehearseRepository({ repo, json }: { repo: string; json?: boolean }): Promise<number> {
  const { repository, ...parts } = await composeRehearsal(new Config(process.env), repo.trim());
  const interrupt = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());
  const rehearsal = await rehearse(parts, repository, {
    signal: interrupt.signal,
    onStep: (text) => note(`${text}…`),
  }).catch((error) => (interrupt.signal.aborted ? undefined : Promise.reject(error)));
  if (!rehearsal) return INTERRUPTED;

  const { base, commit, unready, attempts } = rehearsal;
  const implied = await servicesImplied(await projectAt(await parts.code.open(repository), commit));
  const { ready, text } = report(
    repository.name,
    rehearsal,
    implied,
    parts.settingsFor(repository.name).checks !== undefined,
  );
  const checks = [...attempts].map(([{ name, command }, attempt]) => ({ name, command, ...attempt }));
  console.log(json ? JSON.stringify({ repo: repository.name, base, commit, ready, unready, checks }) : text);
  return ready ? 0 : 1;
}

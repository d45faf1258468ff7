import { accessSync, constants, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { composeEvals, usePrompts } from '../../compose/evals/index.ts';
import { type BuiltCase, buildCases } from '../../compose/evals/repositories.ts';
import { Config } from '../../config.ts';
import { dollars, table, whole } from '../../evals/figures.ts';
import { findCases } from '../../evals/find-cases.ts';
import type { EvalRecord, Trial } from '../../evals/record.ts';
import { renderReport } from '../../evals/report.ts';
import { runSuite, type SuiteOptions } from '../../evals/suite.ts';
import { HARNESS_ONLY, isScored, spendOf, summaryOf, trialsOf } from '../../evals/summary.ts';
import { oneLine, sanitise } from '../../secrets/sanitise.ts';
import { counted } from '../../text.ts';
import { VERSION } from '../../version.ts';
import { note } from '../note.ts';

interface EvalOptions extends Omit<SuiteOptions, 'signal' | 'onTrial'> {
  model?: string;
  prompts?: string;
  save?: string;
  scripted?: boolean;
  dryRun?: boolean;
}

const INTERRUPTED = 130;

const print = (text: string) => process.stdout.write(`${sanitise(text)}\n`);

/** Before any money is spent. */
function demandSavable(file: string): void {
  if (existsSync(file)) throw new Error(`${file} exists. Give --save another name, or delete it.`);
  try {
    mkdirSync(dirname(file), { recursive: true });
    accessSync(dirname(file), constants.W_OK);
  } catch (error) {
    throw new Error(`Cannot write ${file} (${(error as NodeJS.ErrnoException).code}). Give --save another path.`);
  }
}

const progressOf = (total: number) => (name: string, trial: Trial, soFar: Trial[]) => {
  const { input, output, cost } = spendOf(soFar);
  const spent = cost === null ? `${whole(input + output)} tokens` : dollars(cost);
  note(
    `[${soFar.length}/${total}] ${oneLine(name)} ${isScored(trial) ? trial.outcome : 'not scored'} · ${spent} so far`,
  );
};

export async function evaluate(choices: string[], options: EvalOptions): Promise<number> {
  const { model } = options;
  if (model?.trim() === '') throw new Error('--model is empty. Write provider/model, or leave it out.');
  const team = new Config({ ...process.env, ...(model && { BEAVERS_MODEL: model, BEAVERS_CURATOR_MODEL: model }) });
  const found = findCases(choices);
  const prompts = usePrompts(team, options.prompts);

  const root = mkdtempSync(join(tmpdir(), 'beavers-eval-'));
  process.on('exit', () => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  const interruption = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => interruption.abort());
  const cases = await buildCases(root, found);
  if (!options.dryRun) return measure({ team, root, cases, prompts }, { ...options, signal: interruption.signal });

  print(table(cases.map(({ name, about, request }) => [name, oneLine(about ?? request)])));
  return 0;
}

async function measure(
  { team, root, cases, prompts }: { team: Config; root: string; cases: BuiltCase[]; prompts: EvalRecord['prompts'] },
  options: EvalOptions & { signal: AbortSignal },
): Promise<number> {
  const { repeats, maxCost, maxTokens, signal } = options;
  const { models, ready } = await composeEvals(team, root, cases);
  const startedAt = new Date().toISOString();
  const file = options.save ?? join(team.home, 'eval-runs', `${startedAt.replaceAll(':', '-')}.json`);
  demandSavable(file);

  const isScripted = () => options.scripted || models.isScripted();
  const oneToken = { input: 1, cacheRead: 0, cacheWrite: 0, output: 0 };
  const unpriced = [models.front, models.curator].find((each) => each.cost(oneToken) === undefined);
  const limits = `${unpriced ? '' : `${dollars(maxCost)} or `}${whole(maxTokens)} tokens`;
  note(`${counted(cases.length, 'case')}, ${counted(repeats, 'time')} each, on ${models.front.name}, up to ${limits}.`);
  if (unpriced)
    note(`${unpriced.name} has no price, so --max-cost cannot hold. Give one under [prices] in beavers.toml.`);
  if (isScripted()) note(HARNESS_ONLY);

  const results = await runSuite(ready, { ...options, onTrial: progressOf(cases.length * repeats) });
  const record: EvalRecord = {
    format: 1,
    measures: isScripted() ? 'harness only' : 'quality',
    version: VERSION,
    models: { front: models.front.name, curator: models.curator.name },
    ...{ startedAt, prompts, repeats, ...results },
  };
  print(renderReport(record));
  writeFileSync(file, `${JSON.stringify({ ...record, summary: summaryOf(record) }, null, 2)}\n`);
  note(`Saved in ${file}`);
  if (signal.aborted) return INTERRUPTED;
  return record.stopped || !trialsOf(record.cases).every(isScored) ? 1 : 0;
}

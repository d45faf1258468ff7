import * as prompts from '@clack/prompts';
import { sanitise } from '../../secrets/sanitise.ts';
import { type Finding, isFailure } from '../../setup/finding.ts';
import { isVariable, type Setting, type Values } from './flags.ts';
import { answer, INTERRUPTED, QUESTIONS } from './questions.ts';
import { missingFrom, only, type Plan, privateKeyIn, type Step, tryStep } from './steps.ts';

const SHOW = {
  ok: prompts.log.success,
  warning: prompts.log.warn,
  failed: prompts.log.error,
  skipped: prompts.log.info,
};

const namesIn = (values: Values) => Object.keys(values) as Setting[];
const agree = (message: string) => answer(prompts.confirm({ message, initialValue: false }));

function show(findings: Finding[]): void {
  for (const { name, status, detail } of findings) SHOW[status](sanitise(`${name}: ${detail}`));
}

/** Asks for what is missing or wrong, and saves each step as soon as it passes. */
export async function initGuided({ saved, steps, givenFor, spare, force, inEnvironment }: Plan): Promise<boolean> {
  /** Answers that have not been checked yet. */
  let entered: Values = {};

  function saveOnInterrupt(): void {
    process.exitCode = INTERRUPTED;
    const replacing = saved.replacedBy(entered);
    const added = only(
      entered,
      namesIn(entered).filter((name) => isVariable(name) && !replacing.includes(name)),
    );
    try {
      if (added.GITHUB_APP_PRIVATE_KEY) added.GITHUB_APP_PRIVATE_KEY = privateKeyIn(added.GITHUB_APP_PRIVATE_KEY);
    } catch {
      delete added.GITHUB_APP_PRIVATE_KEY;
    }
    saved.save(added);
    prompts.cancel(`Stopped. Your answers so far are in ${saved.home}. To go on, run: beavers init`);
  }

  async function keep(values: Values): Promise<void> {
    const replacing = force ? [] : saved.replacedBy(values);
    if (replacing[0] && !(await agree(`Replace ${replacing.join(' and ')} in ${saved.fileOf(replacing[0])}?`))) {
      prompts.log.info('Left as it was.');
    } else saved.save(values);
  }

  /** Whether the step is done with. */
  async function checkAndKeep(step: Step, fresh: Values): Promise<boolean> {
    const spinner = prompts.spinner();
    spinner.start(`Checking: ${step.name}`);
    const { values, findings } = await tryStep(step, saved, saved.values, fresh);
    spinner.clear();
    show(findings);
    const failures = findings.filter(isFailure);
    if (!failures.every(({ unreachable }) => unreachable)) return false;
    if (failures.length > 0 && !(await agree('Keep it without a check?'))) return false;
    await keep(values);
    return true;
  }

  function lacksAnswers(step: Step): boolean {
    const all: Values = Object.assign({}, saved.values, ...steps.map(givenFor));
    return missingFrom(step, all).length > 0 || step.uses(all).some((name) => !isVariable(name) && !(name in all));
  }

  async function settle(step: Step): Promise<void> {
    const fresh = givenFor(step);
    const taken = namesIn(fresh).filter((name) => fresh[name] === inEnvironment[name]);
    if (taken.length > 0) prompts.log.info(`From the environment: ${taken.join(', ')}`);
    const known = () => ({ ...inEnvironment, ...saved.values, ...fresh });

    for (let again = false, done = false; !done; again = true) {
      if (again || lacksAnswers(step)) await QUESTIONS[step.name]({ known: known(), entered, again });
      Object.assign(fresh, entered);
      // An answer can bring in another variable, such as the address of the provider that was chosen.
      done = await checkAndKeep(step, { ...only(inEnvironment, step.uses(known())), ...fresh });
      entered = {};
    }
  }

  // The prompts and the spinner end the process themselves on Ctrl-C, so this is the one place that sees every way out.
  process.on('exit', saveOnInterrupt);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(INTERRUPTED));
  try {
    prompts.intro('Set up Beavers');
    prompts.log.message(`Each answer is checked, then saved in ${saved.home}. Ctrl-C stops, and keeps them.`);
    for (const step of steps) await settle(step);
    await keep(spare);
    prompts.outro('Beavers is set up.');
    return true;
  } finally {
    process.off('exit', saveOnInterrupt);
  }
}

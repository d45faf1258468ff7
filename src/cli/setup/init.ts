import { sanitise } from '../../secrets/sanitise.ts';
import { overridden } from '../../setup/home-files.ts';
import { hasTerminal } from '../confirm.ts';
import { isVariable, SETTINGS, type Values } from './flags.ts';
import { SavedSettings } from './saved-settings.ts';
import { only, STEPS, type Step } from './steps.ts';
import { initUnasked } from './unasked.ts';

interface InitOptions {
  slack: boolean;
  input: boolean;
  force?: boolean;
}

const IN_SLACK = `Next:
  1. Run: beavers serve
  2. In a Slack channel, type: /invite @Beavers
  3. Ask: @Beavers what is in our repositories?
Before the first change, beavers doctor also checks the sandbox.`;
const IN_TERMINAL = 'Next, run: beavers ask "What is in our repositories?"';

const trimmed = (values: Values): Values =>
  Object.fromEntries(
    Object.entries(values).map(([name, value]) => [name, value.trim().replace(/^["“](.*)["”]$/s, '$1')]),
  );

export async function init(flags: Values, { slack, input, force = false }: InitOptions): Promise<number> {
  const saved = new SavedSettings(process.env);
  const steps = STEPS.filter(({ forSlack }) => slack || !forSlack);
  const byFlag = trimmed(flags);
  // The environment only fills gaps, unless forced: it may well hold another program's token.
  const adopted = SETTINGS.filter(
    (name) => isVariable(name) && process.env[name]?.trim() && (force || !saved.values[name]),
  );
  const inEnvironment = trimmed(only(process.env, adopted));
  const known = { ...saved.values, ...inEnvironment, ...byFlag };
  const givenFor = (step: Step) => ({ ...only(inEnvironment, step.uses(known)), ...only(byFlag, step.uses(known)) });
  const used = new Set(steps.flatMap((step) => step.uses(known)));
  const spare = only(
    byFlag,
    SETTINGS.filter((name) => !used.has(name)),
  );

  for (const doubt of saved.files.doubts) console.error(`Warning: ${sanitise(doubt)}`);
  const plan = { saved, steps, givenFor, spare, force, inEnvironment };
  const done = input && hasTerminal() ? await (await import('./guided.ts')).initGuided(plan) : await initUnasked(plan);
  if (!done) return 1;
  for (const doubt of overridden(saved.values, process.env)) console.error(`Warning: ${doubt}`);
  console.log(slack ? IN_SLACK : IN_TERMINAL);
  return 0;
}

import { type Finding, failed, isFailure, skipped, warning } from '../../setup/finding.ts';
import { slackAppLink } from '../../setup/slack-app.ts';
import { renderFindings } from '../findings.ts';
import { note } from '../note.ts';
import { flagOf, type Setting, type Values } from './flags.ts';
import { missingFrom, type Plan, type Step, tryStep } from './steps.ts';

const RESTS_ON: Partial<Record<Step['name'], Step['name']>> = {
  Owner: 'Slack bot token',
  People: 'Slack bot token',
  Approvers: 'Slack bot token',
  Repositories: 'GitHub',
};

const OR_ELSE: Partial<Record<Setting, () => string>> = {
  SLACK_BOT_TOKEN: () => ` For the terminal alone, add --no-slack. Create the Slack app at:\n${slackAppLink()}`,
  GITHUB_TOKEN: () => ' For an App, give --github-app-id and --github-app-key instead.',
  ANTHROPIC_API_KEY: () => ' For another provider, give --model with --openai-api-key or --openai-base-url.',
};

const missing = ({ name }: Step, setting: Setting) =>
  failed(
    name,
    `${setting} is missing. Set it in the environment, or give ${flagOf(setting)}.${OR_ELSE[setting]?.() ?? ''}`,
  );

/** An outage is no wrong setting. */
const lenient = (finding: Finding) =>
  finding.unreachable ? warning(finding.name, `Not checked. ${finding.detail}`) : finding;

/** Saves everything or nothing, and names every fault at once. */
export async function initUnasked({ saved, steps, givenFor, spare, force }: Plan): Promise<boolean> {
  const fresh: Values = { ...spare };
  const faults: Finding[] = [];
  const broken = new Set<Step['name'] | undefined>();

  async function examine(step: Step): Promise<Finding[]> {
    const known = { ...saved.values, ...Object.assign({}, ...steps.map(givenFor)), ...fresh };
    const absent = missingFrom(step, known);
    if (absent.length > 0) return absent.map((setting) => missing(step, setting));
    if (broken.has(RESTS_ON[step.name])) return [skipped(step.name, `Not checked without ${RESTS_ON[step.name]}.`)];
    const progress = setTimeout(note, 1000, `Checking: ${step.name}…`);
    const { values, findings } = await tryStep(step, saved, known, givenFor(step));
    clearTimeout(progress);
    Object.assign(fresh, values);
    return findings.map(lenient);
  }

  for (const step of steps) {
    const findings = await examine(step);
    const passed = findings.filter((finding) => !isFailure(finding));
    if (passed.length > 0) console.log(renderFindings(passed));
    if (findings.some(isFailure)) broken.add(step.name);
    faults.push(...findings.filter(isFailure));
  }
  for (const setting of force ? [] : saved.replacedBy(fresh)) {
    faults.push(failed(setting, `${saved.fileOf(setting)} has another value. To replace it, add --force.`));
  }
  if (faults.length > 0) {
    console.error(`${renderFindings(faults)}\n\nNothing was saved.`);
    return false;
  }
  const written = saved.save(fresh);
  console.log(written.length > 0 ? `\nSaved ${written.join(' and ')}.\n` : '\nAll of it was saved already.\n');
  return true;
}

import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { overridePrompt } from '../../agent/prompts.ts';
import type { Config } from '../../config.ts';
import type { ReadyCase } from '../../evals/suite.ts';
import { runTrial } from '../../evals/trial.ts';
import { readPromptFiles } from '../../extensions/prompt-files.ts';
import { SkillShelf } from '../../extensions/skill-shelf.ts';
import { consoleLog } from '../../log.ts';
import { Redactor } from '../../secrets/redactor.ts';
import { shortCommit } from '../../text.ts';
import { composeEvalModels } from './models.ts';
import type { BuiltCase } from './repositories.ts';
import { composeStage } from './stage.ts';

/** The home's prompt files, with those of `folder` on top. Returns a digest of each. */
export function usePrompts(team: Config, folder?: string): Record<string, string> {
  const tried = folder === undefined ? new Map<string, string>() : readPromptFiles(folder);
  if (folder !== undefined && tried.size === 0) {
    const cause = existsSync(folder) ? 'holds no prompt' : 'does not exist';
    throw new Error(`--prompts ${folder} ${cause}. Give a folder with your copy of a prompt, such as front.md.`);
  }
  const templates = [...new Map([...readPromptFiles(join(team.home, 'prompts')), ...tried])];
  for (const [name, template] of templates) overridePrompt(name, template);
  return Object.fromEntries(templates.map(([name, template]) => [name, shortCommit(hash('sha256', template))]));
}

/** Of the team's home it only reads the settings and the skills. Each trial gets a home of its own, in `root`. */
export async function composeEvals(team: Config, root: string, cases: BuiltCase[]) {
  const models = await composeEvalModels(team);
  const skills = new SkillShelf(join(team.home, 'skills'), consoleLog(new Redactor()));
  const ready = cases.map(
    (built): ReadyCase => ({
      name: built.name,
      digest: built.digest,
      runOnce: () => runTrial(built.checks, (probe) => composeStage({ root, team, models, skills }, built, probe)),
    }),
  );
  return { models, ready };
}

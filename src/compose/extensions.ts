import { join } from 'node:path';
import { overridePrompt } from '../agent/prompts.ts';
import type { Config } from '../config.ts';
import type { Extension } from '../conversation/extension.ts';
import { readPromptFiles } from '../extensions/prompt-files.ts';
import { SkillShelf } from '../extensions/skill-shelf.ts';
import { skillsExtension } from '../extensions/skills.ts';
import type { Reading } from './reading.ts';

/** What the team has added in the home: prompt files, skills and MCP servers. */
export async function composeExtensions(config: Config, reading: Reading): Promise<Extension[]> {
  for (const [name, template] of readPromptFiles(join(config.home, 'prompts'))) overridePrompt(name, template);
  const shelf = new SkillShelf(join(config.home, 'skills'), reading.log);
  // So that a broken skill is reported at the start.
  await shelf.list();
  const skills = skillsExtension(shelf, reading.redactor);
  if (Object.keys(config.policy.mcp).length === 0) return [skills];
  return [skills, (await import('./outside-servers.ts')).composeOutsideTools(config, reading)];
}

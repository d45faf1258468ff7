import { join } from 'node:path';
import { overridePrompt } from '../agent/prompts.ts';
import { type Config, demandAll } from '../config.ts';
import type { Extension } from '../conversation/extension.ts';
import { readPromptFiles } from '../extensions/prompt-files.ts';
import { SkillShelf } from '../extensions/skill-shelf.ts';
import { skillsExtension } from '../extensions/skills.ts';
import type { Reading } from './reading.ts';

async function composeOutsideTools(config: Config, { redactor, log }: Reading): Promise<Extension[]> {
  const listed = Object.entries(config.policy.mcp).sort(([a], [b]) => (a < b ? -1 : 1));
  if (listed.length === 0) return [];
  const [{ mcpServer }, { addressOf }, { OutsideServer }, { outsideToolsExtension }] = await Promise.all([
    import('../../adapters/mcp/index.ts'),
    import('../extensions/server-address.ts'),
    import('../extensions/outside-server.ts'),
    import('../extensions/outside-tools.ts'),
  ]);
  // No server is started until every token is known, and right.
  demandAll(
    ...listed.map(
      ([name, settings]) =>
        () =>
          addressOf(name, settings, config, redactor),
    ),
  );
  const servers = listed.map(([name, settings]) => {
    const connect = mcpServer(addressOf(name, settings, config, redactor), Math.round(settings.timeout_seconds * 1000));
    return new OutsideServer({ name, settings, connect, redactor, log });
  });
  return [outsideToolsExtension(servers, redactor)];
}

/** What the team has added in the home: prompt files, skills and MCP servers. */
export async function composeExtensions(config: Config, reading: Reading): Promise<Extension[]> {
  for (const [name, template] of readPromptFiles(join(config.home, 'prompts'))) overridePrompt(name, template);
  const shelf = new SkillShelf(join(config.home, 'skills'), reading.log);
  // So that a broken skill is reported at the start.
  await shelf.list();
  return [skillsExtension(shelf, reading.redactor), ...(await composeOutsideTools(config, reading))];
}

import { z } from 'zod';
import { prompt } from '../agent/prompts.ts';
import { defineTool } from '../agent/tool.ts';
import type { Extension } from '../conversation/extension.ts';
import { fitting, page } from '../reading/bounded.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';
import { partsOfSkill, skillName } from './skill-file.ts';
import { filesOfSkill, readInSkill } from './skill-folder.ts';
import type { Skill, SkillShelf } from './skill-shelf.ts';

const PROMPT_CHARACTERS = 8000;
/** The first is the format's own limit. */
const DESCRIPTION_LENGTHS = [1024, 500, 250, 150, 80];
const LINE_PIECES = /[^\n]{1,4000}|^$/gmu;

const input = z.object({
  name: z.string().optional().describe('Leave out to list every skill'),
  path: z.string().optional().describe("A file in the skill's folder. Leave out for its instructions"),
  offset: z.int().min(0).optional(),
});

const shortened = (skills: Skill[], length = DESCRIPTION_LENGTHS[0] ?? 0) =>
  skills.map(({ name, description: whole }) => ({
    name,
    description: whole.length > length ? `${whole.slice(0, length).toWellFormed()}…` : whole,
  }));

const rows = (skills: ReturnType<typeof shortened>) =>
  skills.map(({ name, description }) => `- ${name}: ${description}`);

/** Descriptions are shortened before any skill is dropped. */
function instructionsFor(all: Skill[]): string {
  let skills: ReturnType<typeof shortened> = [];
  for (const length of DESCRIPTION_LENGTHS) {
    const listed = shortened(all, length);
    skills = listed.slice(0, fitting(rows(listed), PROMPT_CHARACTERS).length);
    if (skills.length === all.length) break;
  }
  return prompt('skills', { skills, more: all.length - skills.length });
}

function textOf({ folder, mainFile }: Skill, path = mainFile): string {
  try {
    if (path.toLowerCase() !== mainFile.toLowerCase()) return readInSkill(folder, path);
    const instructions = partsOfSkill(readInSkill(folder, mainFile)).body.trim();
    const others = filesOfSkill(folder).filter((file) => file !== mainFile);
    return others.length > 0 ? `${instructions}\n\nOther files of this skill:\n${others.join('\n')}` : instructions;
  } catch (error) {
    throw new Error(`That file cannot be read. ${messageOf(error)}`);
  }
}

export function skillsExtension(shelf: SkillShelf, redactor: Redactor): Extension {
  return async ({ trigger }, evidence) => {
    if (trigger.audience.external) return {};
    const skills = (await shelf.list()).map((skill) => ({
      ...skill,
      description: redactor.redactKnown(skill.description),
    }));
    if (skills.length === 0) return {};
    const tool = defineTool({
      name: 'read_skill',
      description: "Opens one of the team's skills, or another text file of that skill.",
      input,
      async run({ name, path, offset }) {
        if (!name) return page(rows(shortened(skills)), offset);
        const skill = skills.find((each) => each.name === skillName(name));
        if (!skill) throw new Error('No skill has that name. Leave out name to list them.');
        // Redacted before it is cut, since half a secret is no longer recognised.
        const text = redactor.redactKnown(sanitise(textOf(skill, path?.trim())));
        const shown = page(text.match(LINE_PIECES) ?? [], offset);
        evidence.sawUrlsIn(shown);
        return shown || 'That file is empty.';
      },
    });
    return { instructions: instructionsFor(skills), tools: [tool] };
  };
}

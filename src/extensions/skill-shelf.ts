import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Log } from '../../ports/log.ts';
import { messageOf } from '../text.ts';
import { parseSkill, type SkillHeading } from './skill-file.ts';
import { mainFileOf, readInSkill } from './skill-folder.ts';
import { isHidden } from './text-file.ts';

export interface Skill extends SkillHeading {
  folder: string;
  /** SKILL.md, as it is spelt there. */
  mainFile: string;
}

/** The skills in the home, as they are now. */
export class SkillShelf {
  readonly #root: string;
  readonly #log: Log;
  readonly #parsed = new Map<string, { text: string; heading: Promise<SkillHeading> }>();
  #reported = new Set<string>();

  constructor(root: string, log: Log) {
    this.#root = root;
    this.#log = log;
  }

  /** In order of name. A broken one is left out, and reported when it first breaks. */
  async list(): Promise<Skill[]> {
    const problems = new Set<string>();
    const skills = new Map<string, Skill>();
    for (const entry of this.#entries(problems)) {
      try {
        const skill = await this.#read(entry);
        const other = skill && skills.get(skill.name);
        if (other) throw new Error(`${other.folder} is named ${other.name} too. Rename one.`);
        if (skill) skills.set(skill.name, skill);
      } catch (error) {
        problems.add(`The skill ${join(this.#root, entry)} is left out. ${messageOf(error)}`);
      }
    }
    for (const problem of problems.difference(this.#reported)) this.#log.warn(problem);
    this.#reported = problems;
    return [...skills.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  #entries(problems: Set<string>): string[] {
    try {
      const entries = existsSync(this.#root) ? readdirSync(this.#root) : [];
      return entries.filter((entry) => !isHidden(entry)).sort();
    } catch (error) {
      problems.add(`No skill can be read. Make ${this.#root} a folder that Beavers may read. ${messageOf(error)}`);
      return [];
    }
  }

  async #read(entry: string): Promise<Skill | undefined> {
    const folder = join(this.#root, entry);
    if (!statSync(folder).isDirectory()) {
      // A clone of a repository of skills has such files at its top.
      if (!/\.md$/i.test(entry) || /^(readme|licen[cs]e|changelog|contributing)\./i.test(entry)) return undefined;
      throw new Error('It is not a folder. Move it to skills/NAME/SKILL.md.');
    }
    const mainFile = mainFileOf(folder);
    if (!mainFile) throw new Error('It has no SKILL.md. Add one.');
    try {
      const text = readInSkill(folder, mainFile);
      const last = this.#parsed.get(entry);
      const heading = last?.text === text ? last.heading : parseSkill(text, entry);
      this.#parsed.set(entry, { text, heading });
      return { ...(await heading), folder, mainFile };
    } catch (error) {
      throw new Error(`${mainFile}: ${messageOf(error)}`);
    }
  }
}

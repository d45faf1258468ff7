import { existsSync, readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { demandAll } from '../config.ts';
import { packageFile } from '../package-files.ts';
import { type Case, caseName, readCase } from './case-file.ts';

const BUILT_IN = packageFile('evals', 'cases');

const isCaseFile = (path: string) => /\.ya?ml$/i.test(path) && !/(^|\/)([._]|node_modules\/)/.test(path);

function filesAt(choice: string): string[] {
  const path = [choice, join(BUILT_IN, choice), join(BUILT_IN, `${choice}.yaml`)].find((each) => existsSync(each));
  if (!path) throw new Error(`${choice} is no file, folder or built-in case. List those with: beavers eval --dry-run`);
  if (!statSync(path).isDirectory()) return [path];
  const files = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter(isCaseFile).sort();
  if (files.length > 0) return files.map((file) => join(path, file));
  // A project's own folder may happen to share a name with a built-in group.
  if (path === choice && /^\w+$/.test(choice) && existsSync(join(BUILT_IN, choice)))
    return filesAt(join(BUILT_IN, choice));
  throw new Error(`${choice} holds no case. Add a .yaml file, as docs/evals.md describes.`);
}

/** Each choice is a file, a folder, or the name of a built-in case or group. With none, every built-in case. */
export function findCases(choices: string[]): Case[] {
  const files = new Map<string, string>();
  for (const file of (choices.length > 0 ? choices : [BUILT_IN]).flatMap(filesAt)) {
    const name = caseName(file);
    const twin = files.get(name) ?? file;
    if (resolve(twin) !== resolve(file)) throw new Error(`${twin} and ${file} are both named ${name}. Rename one.`);
    files.set(name, file);
  }
  const cases: Case[] = [];
  demandAll(...files.values().map((file) => () => cases.push(readCase(file))));
  return cases;
}

import { hash } from 'node:crypto';
import { join } from 'node:path';
import {
  headOfRepository,
  lineCount,
  repositoryAtRef,
  repositoryOfFiles,
} from '../../../adapters/git/fixed-repository.ts';
import type { FolderRepository } from '../../../ports/repository.ts';
import type { Case, RepositorySource } from '../../evals/case-file.ts';
import { messageOf } from '../../text.ts';

export interface BuiltCase extends Case {
  folders: FolderRepository[];
  /** Changes with anything that the model is shown or is judged by. */
  digest: string;
}

const digestOf = (value: unknown) => hash('sha256', JSON.stringify(value)).slice(0, 16);

async function build(path: string, source: RepositorySource): Promise<string> {
  await ('files' in source ? repositoryOfFiles(path, source.files) : repositoryAtRef(path, source.path, source.ref));
  return headOfRepository(path);
}

async function demandCitedLines({ file, checks }: Case, folders: FolderRepository[]): Promise<void> {
  for (const { written, file: cited, end } of checks.cites ?? []) {
    const counts = folders.flatMap(({ name, path }) =>
      [cited, ...(cited.startsWith(`${name}/`) ? [cited.slice(name.length + 1)] : [])].map((each) =>
        lineCount(path, each),
      ),
    );
    const lines = Math.max(...(await Promise.all(counts)));
    if (lines >= end) continue;
    const cause = lines === 0 ? 'no repository has that file' : `that file ends at line ${lines}`;
    throw new Error(`${file}: checks.cites names ${written}, but ${cause}. Correct it.`);
  }
}

/** Builds each repository once, in `root`. Trials share them, since nothing in a trial can write to one. */
export async function buildCases(root: string, cases: Case[]): Promise<BuiltCase[]> {
  const commits = new Map<string, string>();
  const built: BuiltCase[] = [];
  for (const each of cases) {
    const folders: FolderRepository[] = [];
    for (const [name, source] of Object.entries(each.repositories)) {
      const path = join(root, digestOf(source), name);
      try {
        if (!commits.has(path)) commits.set(path, await build(path, source));
      } catch (error) {
        throw new Error(`${each.file}: repositories.${name}: ${messageOf(error)}`);
      }
      folders.push({ kind: 'folder', name, path });
    }
    await demandCitedLines(each, folders);
    const { memory, earlier, from, request, checks } = each;
    const heads = folders.map(({ name, path }) => [name, commits.get(path)]);
    built.push({ ...each, folders, digest: digestOf({ heads, memory, earlier, from, request, checks }) });
  }
  return built;
}

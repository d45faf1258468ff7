import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { FolderRepository } from '../ports/repository.ts';
import type { RepositoryList } from './reading/catalog.ts';

const HOSTED = /^(?:https?:\/\/[^/]+\/|git@[^:]+:)?([\w-]+\/(?:\*|[\w.-]+?))(?:\.git)?\/?$/;

/** Reads `BEAVERS_REPOS`. Without a GitHub credential, `a/b` is a folder if one exists. */
export function parseRepositoryList(entries: string[], hasGitHub: boolean): RepositoryList {
  const hosted = new Map<string, string>();
  const folders = new Map<string, FolderRepository>();
  for (const entry of entries.map((written) => written.trim()).filter(Boolean)) {
    const name = HOSTED.exec(entry)?.[1];
    if (name && (hasGitHub || !existsSync(entry))) {
      hosted.set(name.toLowerCase(), name);
      continue;
    }
    const path = resolve(entry.startsWith('~/') ? join(homedir(), entry.slice(2)) : entry);
    if (!existsSync(path)) {
      throw new Error(
        `BEAVERS_REPOS lists "${entry}", which is neither owner/name, owner/* nor a folder. Separate entries with commas.`,
      );
    }
    const key = basename(path).toLowerCase();
    const twin = folders.get(key)?.path ?? path;
    if (twin !== path) throw new Error(`BEAVERS_REPOS lists ${twin} and ${path}, which share a name. Keep one.`);
    folders.set(key, { kind: 'folder', name: basename(path), path });
  }
  return { hosted: [...hosted.values()], folders: [...folders.values()] };
}

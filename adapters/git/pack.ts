import { join } from 'node:path';
import type { Pack } from '../../ports/staging.ts';
import { git } from './git.ts';

const TIMEOUT_MS = 600_000;

/** Packs the last `depth` commits into `folder`. Nothing else of the repository goes in: no other branch, and no tag. */
export async function writePack(
  cwd: string,
  folder: string,
  { commit, have }: { commit: string; have?: string },
  depth: number,
): Promise<Pack> {
  const options = { cwd, timeoutMs: TIMEOUT_MS };
  const listing = await git(['rev-list', '--parents', `--max-count=${depth}`, commit], options);
  const rows = listing.trim().split('\n');
  const history = new Map(rows.map((row) => row.split(' ')).map(([id = '', ...parents]) => [id, parents]));
  // A commit with no parent may be the edge of a shallow clone.
  const boundary = [...history].filter(([, parents]) => !parents.length || parents.some((id) => !history.has(id)));

  const objects = await git(['rev-list', '--objects', '--no-walk', '--ignore-missing', '--stdin'], {
    ...options,
    input: [...history.keys(), ...(have ? [`^${have}^{tree}`] : []), ''].join('\n'),
  });
  // The pack lives for seconds, so no time goes into making it small.
  const packing = ['pack-objects', '--quiet', '--window=0', '--compression=1', join(folder, 'pack')];
  const name = (await git(packing, { ...options, input: objects })).trim();
  return {
    files: ['pack', 'idx'].map((kind) => join(folder, `pack-${name}.${kind}`)),
    boundary: boundary.map(([id]) => id),
  };
}

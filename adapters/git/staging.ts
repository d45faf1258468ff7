import { glob, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { StagedCommit, Staging } from '../../ports/staging.ts';
import { ensureBare } from './bare.ts';
import { git, gitLines, parseRefs } from './git.ts';
import { mirrorPath } from './mirrors.ts';
import { writePack } from './pack.ts';
import { parseRawDiff } from './raw-diff.ts';
import { restamp } from './restamp.ts';
import { EMPTY_TREE } from './snapshot.ts';

// Enough history for a coder to see how the project writes commits.
const CHECKOUT_DEPTH = 20;
const SUBMODULE_MODE = '160000';

export function gitStaging(root: string, mirrors: string, signingKey?: string): Staging {
  const at = (stage: string) => ({ cwd: join(root, stage) });
  const discard = (group: string) => rm(join(root, group), { recursive: true, force: true });

  async function startingPoint(stage: string, parents: string[]): Promise<string> {
    if (parents.length !== 2) return parents[0] ?? EMPTY_TREE;
    // Conflicts make it exit with 1.
    const merging = ['merge-tree', '--write-tree', '--allow-unrelated-histories', ...parents];
    const tree = /^[0-9a-f]+$/m.exec(await git(merging, { ...at(stage), judgeByComplaint: true }).catch(() => ''));
    if (!tree) throw new Error('Checking a merge needs git 2.38 or newer. Upgrade git on this machine.');
    return tree[0];
  }

  async function touchedBy(stage: string, from: string, commit: string): Promise<StagedCommit['touched']> {
    const entries = parseRawDiff(await git(['diff-tree', '-r', '-z', '--no-renames', from, commit], at(stage)));
    const input = entries.map(({ id }) => `${id}\n`).join('');
    const sizes = (await git(['cat-file', '--batch-check=%(objectsize)'], { ...at(stage), input })).split('\n');
    return entries.map(({ oldMode, mode, path }, index) => ({
      path,
      submodule: oldMode === SUBMODULE_MODE || mode === SUBMODULE_MODE,
      bytes: Number(sizes[index]) || 0,
    }));
  }

  return {
    create: (stage, repository) => ensureBare(join(root, stage), mirrorPath(mirrors, repository)),

    async pack(stage, wanted, use) {
      const folder = await mkdtemp(join(root, stage, 'pack-'));
      const write = (depth: number) => writePack(at(stage).cwd, folder, wanted, depth);
      try {
        // A partial clone has the files of its newest commit only.
        await use(await write(CHECKOUT_DEPTH).catch(() => write(1)));
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },

    async files(stage, commit) {
      const listing = await git(['ls-tree', '-r', '-z', commit], at(stage));
      return new Map([...listing.matchAll(/ (\w+)\t([^\0]+)\0/g)].map(([, id = '', path = '']) => [path, id]));
    },

    async takeIn(stage, fetch) {
      const { cwd } = at(stage);
      await fetch(join(cwd, 'coder.bundle'));
      const refs = parseRefs(await git(['bundle', 'unbundle', 'coder.bundle'], { cwd }));
      // Before git 2.46, fetching a bundle ignores `fsckObjects`. Indexing its pack strictly checks on every version.
      for await (const pack of glob('objects/pack/*.pack', { cwd })) {
        await git(['index-pack', '--strict', '-o', 'checked.idx', pack], { cwd });
      }
      return Object.fromEntries(refs);
    },

    async commits(stage, known, head, limit) {
      const listing = ['rev-list', '--parents', '--topo-order', '--reverse', `--max-count=${limit + 1}`];
      const rows = await Array.fromAsync(gitLines([...listing, head, '--not', ...known], at(stage)));
      if (rows.length > limit) return undefined;
      const commits: StagedCommit[] = [];
      for (const [id = '', ...parents] of rows.map((row) => row.split(' '))) {
        const from = await startingPoint(stage, parents);
        const [size, touched] = await Promise.all([git(['cat-file', '-s', id], at(stage)), touchedBy(stage, from, id)]);
        commits.push({ id, parents, from, bytes: Number(size), touched });
      }
      return commits;
    },

    async textOf(stage, { id: commit, from }) {
      let current = { place: 'its message', added: await git(['cat-file', 'commit', commit], at(stage)), removed: '' };
      const all = [current];
      for await (const line of gitLines(['diff-tree', '-p', '-M', '-U0', '--text', from, commit], at(stage))) {
        if (line.startsWith('diff --git')) {
          current = { place: line.slice(line.lastIndexOf(' b/') + 3), added: `${line}\n`, removed: '' };
          all.push(current);
        }
        if (line.startsWith('+')) current.added += `${line.slice(1)}\n`;
        if (line.startsWith('-')) current.removed += `${line.slice(1)}\n`;
      }
      return all;
    },

    async changedFiles(stage, base, head) {
      const counts = await git(['diff-tree', '-r', '-z', '--numstat', '--no-renames', base, head], at(stage));
      return [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)].map(([, added, removed, path = '']) => ({
        path,
        added: Number(added) || 0,
        removed: Number(removed) || 0,
      }));
    },

    async mergeBase(stage, one, other) {
      return (await git(['merge-base', one, other], { ...at(stage), judgeByComplaint: true })).trim() || undefined;
    },

    async readText(stage, commit, path) {
      const blob = /^\d+ blob (\w+)/.exec(await git(['ls-tree', commit, '--', `:(literal)${path}`], at(stage)))?.[1];
      return blob && (await git(['cat-file', 'blob', blob], at(stage)));
    },

    restamp: (stage, restamping) => restamp(at(stage).cwd, restamping, signingKey),

    discard,

    async discardOlderThan(time) {
      for (const group of await readdir(root).catch(() => [])) {
        const stats = await stat(join(root, group)).catch(() => undefined);
        if (stats && stats.mtimeMs < time) await discard(group);
      }
    },
  };
}

import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import type { GitAuthorization } from '../../ports/repository.ts';
import type { CommitPlan, FileEdit, StagedChanges } from '../../ports/staged-changes.ts';
import { type Commit, commitsAfter, commitsOnTopOf, messageOf } from './commits.ts';
import { git, gitBytes } from './git.ts';
import { parseRawDiff } from './raw-diff.ts';
import { expectTip, remoteBranches } from './remote-branch.ts';
import { EMPTY_TREE } from './snapshot.ts';

async function messageText(cwd: string, commit: string): Promise<string> {
  const message = await messageOf(cwd, commit);
  return message.toString(isUtf8(message) ? 'utf8' : 'latin1');
}

function pathFrom(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new Error(`The name of ${bytes} is not UTF-8, so an API cannot write that file. Rename it by hand first.`);
}

async function differences(cwd: string, from: string, tree: string) {
  const raw = await gitBytes(['diff-tree', '-r', '-z', '--no-renames', from, tree], { cwd });
  return { from, rows: parseRawDiff(raw.toString('latin1')) };
}

async function planOf(cwd: string, { id, tree, parent, merged }: Commit): Promise<CommitPlan> {
  const parents = [parent, ...merged];
  const trees = (await git(['rev-parse', ...parents.map((one) => `${one}^{tree}`)], { cwd })).trim().split('\n');
  const ways = await Promise.all([...trees, EMPTY_TREE].map((from) => differences(cwd, from, tree)));
  const { from, rows } = ways.reduce((best, way) => (way.rows.length < best.rows.length ? way : best));
  const listing = await git(['rev-list', '--objects', '--no-object-names', id, '--not', ...parents], { cwd });
  const added = new Set(listing.split('\n'));
  const edits = rows.map(({ oldMode, mode, id: object, status, path: name }): FileEdit => {
    const path = pathFrom(Buffer.from(name, 'latin1'));
    return status === 'D'
      ? { path, mode: oldMode, id: undefined, isNew: false }
      : { path, mode, id: object, isNew: added.has(object) };
  });
  return { message: await messageText(cwd, id), merged, tree, from: from === EMPTY_TREE ? undefined : from, edits };
}

/** A host gives a commit its own names and dates, and may tidy the blanks in its message. */
const essenceOf = async (cwd: string, { id, tree, merged }: Commit) =>
  [tree, ...merged, (await messageText(cwd, id)).replace(/\s+/g, '')].join(' ');

export function gitStagedChanges(stages: string, authorize: GitAuthorization): StagedChanges {
  const { readBack, fetchMoved } = remoteBranches(stages, authorize);
  return {
    async plans({ stage, start, commit }) {
      const cwd = join(stages, stage);
      const plans: CommitPlan[] = [];
      for (const each of await commitsOnTopOf(cwd, start, commit)) plans.push(await planOf(cwd, each));
      return plans;
    },

    blob: ({ stage }, id) => gitBytes(['cat-file', 'blob', id], { cwd: join(stages, stage) }),

    async findCopy(change) {
      const cwd = join(stages, change.stage);
      const tip = await fetchMoved(change);
      const published = tip && (await commitsAfter(cwd, change.start, tip));
      if (!published) return undefined;
      const staged = await commitsOnTopOf(cwd, change.start, change.commit);
      for (const [index, commit] of staged.entries()) {
        const copy = published[index];
        if (!copy || (await essenceOf(cwd, copy)) !== (await essenceOf(cwd, commit))) return undefined;
      }
      return published[staged.length - 1]?.id;
    },

    expectUnmoved: async (change) => expectTip(change, await readBack(change.repository, change.branch)),
  };
}

import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { CommitPlan, FileEdit } from '../../ports/staged-changes.ts';
import { GitHubFailure } from './failure.ts';
import { repoPath } from './names.ts';
import { patiently } from './transport.ts';
import type { WriteClient } from './write-client.ts';

/** GitHub times out on large trees, so they are built in steps. */
const ENTRIES_PER_REQUEST = 200;
const TEXT_PER_REQUEST = 1024 * 1024;
const SUBMODULE_MODE = '160000';
const SYMLINK_MODE = '120000';

const object = z.object({ sha: z.string() });
const commitObject = object.extend({ tree: object, parents: z.array(object) });

const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** A file that takes a folder's place, or the reverse, waits for a later request: GitHub promises no order within one. */
function inRounds(edits: FileEdit[]): FileEdit[][] {
  const removals = edits.filter(({ id }) => !id);
  const goneFiles = new Set(removals.map(({ path }) => path));
  const goneFolders = new Set(removals.flatMap(({ path }) => foldersOf(path)));
  const waits = ({ path }: FileEdit) => goneFolders.has(path) || foldersOf(path).some((one) => goneFiles.has(one));
  const writes = edits.filter(({ id }) => id);
  return [[...writes.filter((edit) => !waits(edit)), ...removals], writes.filter(waits)];
}

/** Makes commits that no ref names yet, so any request here may be repeated. */
export function commitMaker(client: WriteClient, repo: string, readBlob: (id: string) => Promise<Buffer>) {
  const uploaded = new Set<string>();

  function create<Data>(kind: 'blob' | 'tree' | 'commit', body: object, reply: z.ZodType<Data>): Promise<Data> {
    const call = { path: `${repoPath(repo)}/git/${kind}s`, subject: `a new ${kind} in ${repo}`, body, reply };
    return patiently(() => client.write(repo, { ...call, method: 'POST', slow: true }));
  }

  /** Text travels inside its tree, since GitHub allows only 80 creations a minute. */
  async function entryFor({
    path,
    mode,
    id,
    isNew,
  }: FileEdit): Promise<{ content?: string; [field: string]: unknown }> {
    const entry = { path, mode, type: mode === SUBMODULE_MODE ? 'commit' : 'blob' };
    if (id && isNew && !uploaded.has(id)) {
      const bytes = await readBlob(id);
      const isText = mode !== SYMLINK_MODE && bytes.length > 0 && isUtf8(bytes) && !bytes.includes(0);
      if (isText && bytes.length <= TEXT_PER_REQUEST) return { ...entry, content: bytes.toString() };
      await create('blob', { content: bytes.toString('base64'), encoding: 'base64' }, object);
      uploaded.add(id);
    }
    return { ...entry, sha: id ?? null };
  }

  async function* batchesOf(edits: FileEdit[]): AsyncGenerator<object[]> {
    let [batch, text]: [object[], number] = [[], 0];
    for (const edit of edits) {
      const entry = await entryFor(edit);
      batch.push(entry);
      text += entry.content?.length ?? 0;
      if (batch.length < ENTRIES_PER_REQUEST && text < TEXT_PER_REQUEST) continue;
      yield batch;
      [batch, text] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }

  async function treeOf({ from, edits, tree }: CommitPlan): Promise<string> {
    let built = from;
    for (const round of inRounds(edits)) {
      for await (const batch of batchesOf(round)) {
        built = (await create('tree', { base_tree: built, tree: batch }, object)).sha;
      }
    }
    // That leaves the empty tree, which every repository has and the API will not make.
    return built ?? tree;
  }

  return async (plan: CommitPlan, parent: string): Promise<string> => {
    const parents = [parent, ...plan.merged];
    // With an author or a committer of ours, GitHub would not sign.
    const made = await create('commit', { message: plan.message, tree: await treeOf(plan), parents }, commitObject);
    if (made.tree.sha === plan.tree && made.parents.map(({ sha }) => sha).join() === parents.join()) return made.sha;
    throw new GitHubFailure(
      `GitHub made a commit in ${repo} whose files or parents differ from the tested one's, so nothing was published. Ask again; if it happens again, use GITHUB_TOKEN with BEAVERS_SIGNING_KEY.`,
    );
  };
}

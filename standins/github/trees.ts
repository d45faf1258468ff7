import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { gitWith } from './git.ts';
import { refusal } from './replies.ts';

const entrySchema = z
  .object({
    path: z.string().min(1),
    mode: z.enum(['100644', '100755', '120000', '160000']),
    type: z.enum(['blob', 'commit']),
    sha: z.hash('sha1').nullish(),
    content: z.string().optional(),
  })
  .refine(({ sha, content }) => (sha === undefined) !== (content === undefined), 'Supply either sha or content')
  .refine(({ mode, type }) => (mode === '160000') === (type === 'commit'), 'The mode does not fit the type');

export const treeRequest = z.object({ base_tree: z.hash('sha1').optional(), tree: z.array(entrySchema).min(1) });

export const writeObject = async (gitDir: string, type: 'blob' | 'commit', input: string | Buffer) =>
  (await gitWith(gitDir, ['hash-object', '-w', '-t', type, '--stdin'], { input })).toString().trim();

const badState = () => refusal(422, 'GitRPC::BadObjectState');

/** Refuses what GitHub does not promise: to remove a missing file or the last one, or to swap file and folder at once. */
export async function writeTree(gitDir: string, { base_tree, tree }: z.infer<typeof treeRequest>): Promise<string> {
  const env = { GIT_INDEX_FILE: join(gitDir, `index-${randomUUID()}`) };
  const inIndex = (args: string[], input = '') =>
    gitWith(gitDir, args, { env, input }).then(String, () => Promise.reject(badState()));
  const paths = async () => (await inIndex(['ls-files', '-z'])).split('\0').slice(0, -1);
  try {
    await inIndex(['read-tree', base_tree ?? '--empty']);
    const before = await paths();
    const lines: string[] = [];
    for (const { path, mode, sha, content } of tree) {
      const clashes = before.some((other) => other.startsWith(`${path}/`) || path.startsWith(`${other}/`));
      if (clashes || (sha === null && !before.includes(path))) throw badState();
      const id = content === undefined ? sha : await writeObject(gitDir, 'blob', content);
      lines.push(`${id ? `${mode} ${id}` : `0 ${'0'.repeat(40)}`}\t${path}\0`);
    }
    await inIndex(['update-index', '-z', '--index-info'], lines.join(''));
    if ((await paths()).length === 0) throw badState();
    return (await inIndex(['write-tree'])).trim();
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

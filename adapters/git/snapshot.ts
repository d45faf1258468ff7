import type { BlamedLine, CommitSummary, Snapshot } from '../../ports/code-reader.ts';
import { git, gitLines } from './git.ts';
import type { ObjectReader } from './object-reader.ts';

export interface Fetched {
  refs: Map<string, string>;
  defaultBranch: string;
  fetchPull?(ref: string): Promise<string | undefined>;
}

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

// Git's plain wildcards cross folders, as `*.ts` should; only its glob mode lets `**/` match no folder at all.
const pathspec = (path?: string) => (path ? ['--', `${path.includes('**') ? ':(glob)' : ':(top)'}${path}`] : ['--']);

export function snapshotOf(cwd: string, objects: ObjectReader, { refs, defaultBranch, fetchPull }: Fetched): Snapshot {
  const pulls = new Map<string, Promise<string | undefined>>();

  async function lookUp(name: string): Promise<string | undefined> {
    const pull = /^(?:refs\/)?(pull\/\d+\/(?:head|merge))$/.exec(name)?.[1];
    if (pull && fetchPull) {
      if (!pulls.has(pull)) pulls.set(pull, fetchPull(`refs/${pull}`));
      return pulls.get(pull);
    }
    const branch = name === 'HEAD' ? defaultBranch : name;
    const spellings = [`refs/heads/${branch}`, `refs/tags/${name}`, `refs/remotes/${name}`, name];
    const known = [...spellings, name.replace(/^origin\//, 'refs/heads/')].find((ref) => refs.has(ref));
    // A stash holds what its owner chose not to commit.
    if (known && known !== 'refs/stash') return refs.get(known);
    return /^[0-9a-f]{7,40}$/i.test(name) ? name : undefined;
  }

  return {
    defaultBranch,
    branches: new Map(
      [...refs]
        .filter(([ref]) => ref.startsWith('refs/heads/'))
        .map(([ref, id]) => [ref.slice('refs/heads/'.length), id]),
    ),

    async resolve(ref) {
      const [, name, steps] = /^([^~^]+)((?:[~^]\d*)*)$/.exec(ref) ?? [];
      const start = name && (await lookUp(name));
      return start ? (await objects(`${start}${steps}^{commit}`))?.id : undefined;
    },

    async read(commit, path) {
      const object = await objects(`${commit}:${path}`);
      if (!object) return { kind: 'missing' };
      if (object.type !== 'blob') return { kind: 'folder' };
      return object.bytes ? { kind: 'file', bytes: object.bytes } : { kind: 'too large', size: object.size };
    },

    async files(commit, path) {
      const names = await git(['diff-tree', '-r', '-z', '--name-only', EMPTY_TREE, commit, ...pathspec(path)], { cwd });
      return names.split('\0').slice(0, -1);
    },

    async *search(commit, { query, regex, ignoreCase, path }, signal) {
      const flags = ['-z', '-n', '--column', '-I', regex ? '-P' : '-F', ...(ignoreCase ? ['-i'] : [])];
      const options = { cwd, signal, judgeByComplaint: true };
      let nameSoFar = '';
      for await (const found of gitLines(['grep', ...flags, '-e', query, commit, ...pathspec(path)], options)) {
        const [file = '', line, byte, text] = (nameSoFar + found).split('\0');
        // A file's name can hold a line break.
        nameSoFar = line === undefined ? `${file}\n` : '';
        if (text === undefined || !file.startsWith(commit)) continue;
        const column = Buffer.from(text).toString('utf8', 0, Number(byte) - 1).length;
        yield { path: file.slice(commit.length + 1), line: Number(line), column, text };
      }
    },

    async history(commit, { path, skip, limit }) {
      const format = ['-z', '--format=%H%n%as%n%an%n%s', `--skip=${skip}`, `--max-count=${limit}`];
      const records = (await git(['log', ...format, commit, ...pathspec(path)], { cwd })).split('\0').slice(0, -1);
      return records.map((record) => {
        const [id = '', date = '', author = '', subject = ''] = record.split('\n');
        return { id, date, author, subject };
      });
    },

    async blame(commit, path, { start, end }) {
      return parseBlame(await git(['blame', '--line-porcelain', `-L${start},${end}`, commit, '--', path], { cwd }));
    },

    async *diff(commit, { base, path }, signal) {
      const revisions = base ? ['--merge-base', base, commit] : ['--root', '--diff-merges=first-parent', commit];
      const format = ['-p', '-M', '--stat=160,120,60', '--format=%h %as %an%n%w(0,4,4)%B'];
      yield* gitLines(['diff-tree', ...format, ...revisions, ...pathspec(path)], { cwd, signal });
    },
  };
}

function parseBlame(porcelain: string): BlamedLine[] {
  const lines: BlamedLine[] = [];
  let fields: string[] = [];
  for (const row of porcelain.split('\n')) {
    if (!row.startsWith('\t')) {
      fields.push(row);
      continue;
    }
    const [id = '', , line] = fields[0]?.split(' ') ?? [];
    const field = (name: string) => fields.find((entry) => entry.startsWith(`${name} `))?.slice(name.length + 1) ?? '';
    const date = new Date(Number(field('author-time')) * 1000).toISOString().slice(0, 10);
    const commit: CommitSummary = { id, date, author: field('author'), subject: field('summary') };
    lines.push({ line: Number(line), text: row.slice(1), commit });
    fields = [];
  }
  return lines;
}

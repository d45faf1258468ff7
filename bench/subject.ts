import { createHash } from 'node:crypto';
import { commitFiles, SHOP } from '../standins/sample-repository.ts';
import { run } from './measure.ts';

export interface Samples {
  fileCount: number;
  paths: string[];
  queries: string[];
}

/** A repeatable choice among `count` things. */
export const pick = (seed: string, count: number) => createHash('sha256').update(seed).digest().readUInt32BE() % count;

/** For when no real repository is given: the sample shop, padded with generated modules. */
export function generateRepository(folder: string, files: number): string {
  const name = (seed: string) => `value${pick(seed, 200_000).toString(36)}Total`;
  const module = (index: number) =>
    Array.from(
      { length: 40 },
      (_, line) => `export const ${name(`${index}:${line}`)} = compute(${name(`${line}:${index}:use`)});\n`,
    ).join('');
  const modules = Array.from({ length: files }, (_, index) => [
    `lib/part${index % 100}/module${index}.js`,
    module(index),
  ]);
  commitFiles(folder, { ...SHOP, ...Object.fromEntries(modules) });
  return folder;
}

/** Text files drawn by seed, and a word from each. Every fourth query matches nothing, and so reads everything. */
export async function drawSamples(cwd: string, seed: string, count: number): Promise<Samples> {
  const list = async (...args: string[]) => (await run('git', args, { cwd })).split('\0').slice(0, -1);
  const files = (await list('grep', '-IlzE', '[A-Za-z]{6}', 'main')).map((name) => name.slice('main:'.length));
  const paths = Array.from({ length: count }, (_, index) => files[pick(`${seed}:${index}`, files.length)] ?? '');
  const queries: string[] = [];
  for (const [index, path] of paths.entries()) {
    const words = (await run('git', ['cat-file', 'blob', `main:${path}`], { cwd })).match(/[A-Za-z]\w{5,40}/g) ?? [];
    queries.push(`${words[pick(`${seed}:word:${index}`, words.length)]}${index % 4 === 0 ? 'zqx' : ''}`);
  }
  return { fileCount: (await list('ls-tree', '-rz', '--name-only', 'main')).length, paths, queries };
}

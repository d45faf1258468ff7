// node bench/recall.ts [FILE] prints the recall of memory search, on evals/notes or on a file in LoCoMo's format.
import { globSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sqliteLocks } from '../adapters/sql/locks.ts';
import { composeSearch } from '../src/compose/search.ts';
import { Config } from '../src/config.ts';

interface Collection {
  id: string;
  files: Record<string, string>;
  questions: { query: string; category: string | number; evidence: string[] }[];
}

const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

function engineeringNotes(): Collection {
  const folder = join(import.meta.dirname, '../evals/notes');
  const files = globSync('**/*.md', { cwd: join(folder, 'memory') }).map((path) => [
    path,
    read(folder, 'memory', path),
  ]);
  const questions = JSON.parse(read(folder, 'questions.json'));
  return { id: 'Engineering notes (model-labelled)', files: Object.fromEntries(files), questions };
}

/** For each question, the share of its evidence that is whole in some excerpt. */
async function sharesFound({ files, questions }: Collection, ranking: 'lexical' | 'hybrid'): Promise<number[]> {
  const home = mkdtempSync(join(tmpdir(), 'beavers-recall-'));
  writeFileSync(join(home, 'beavers.toml'), `[memory]\nembeddings = ${ranking === 'hybrid'}\n`);
  const listing = new Map(Object.keys(files).map((path) => [path, path]));
  const search = composeSearch(new Config({ ...process.env, BEAVERS_HOME: home }), {
    notes: { list: async () => listing, read: async (id) => files[id] ?? '' },
    locks: sqliteLocks(join(home, 'locks')),
    log: { info: console.error, warn: console.error },
  });
  try {
    await search.complete(() => {});
    const shares: number[] = [];
    for (const { query, evidence } of questions) {
      const excerpts = await search.search(query, () => true);
      shares.push(mean(evidence.map((wanted) => Number(excerpts.some(({ text }) => text.includes(wanted))))));
    }
    if (search.status().ranking !== ranking) throw new Error(search.status().reason);
    return shares;
  } finally {
    await search.close();
    rmSync(home, { recursive: true });
  }
}

const collections: Collection[] = process.argv[2] ? JSON.parse(read(process.argv[2])) : [engineeringNotes()];
const results: { id: string; category: string; lexical: number; hybrid: number }[] = [];
for (const collection of collections) {
  const [lexical, hybrid] = [await sharesFound(collection, 'lexical'), await sharesFound(collection, 'hybrid')];
  for (const [at, { category }] of collection.questions.entries())
    results.push({
      id: collection.id,
      category: `Category: ${category}`,
      lexical: lexical[at] ?? 0,
      hybrid: hybrid[at] ?? 0,
    });
}

console.log('| Questions | Count | Lexical recall | Hybrid recall |\n| --- | --- | --- | --- |');
for (const [name, rows] of [
  ...Map.groupBy(results, ({ id }) => id),
  ...Map.groupBy(results, ({ category }) => category),
  ...(collections.length > 1 ? [['All', results] as const] : []),
]) {
  const recall = (ranking: 'lexical' | 'hybrid') => `${(100 * mean(rows.map((row) => row[ranking]))).toFixed(1)}%`;
  console.log(`| ${name} | ${rows.length} | ${recall('lexical')} | ${recall('hybrid')} |`);
}

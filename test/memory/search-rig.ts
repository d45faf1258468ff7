import { createHash } from 'node:crypto';
import { globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { composeSearch } from '../../src/compose/search.ts';
import { Config } from '../../src/config.ts';

const LEXICAL = '[memory]\nembeddings = false\n';
const MODEL_CACHE = join(import.meta.dirname, '../../node_modules/.cache/search-tests');

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-search-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A search over notes in memory. Its model cache is empty unless one is given. */
export function searchOver(files, { settings = LEXICAL, home = temporaryFolder(), cache = home, env = {} } = {}) {
  const [texts, reads, logged] = [new Map(), [], []];
  let listing = new Map();
  function commit(next) {
    listing = new Map();
    for (const [path, text] of Object.entries(next)) {
      listing.set(path, createHash('sha1').update(text).digest('hex'));
      texts.set(listing.get(path), text);
    }
  }
  async function read(id) {
    reads.push(texts.get(id));
    return texts.get(id);
  }
  commit(files);
  writeFileSync(join(home, 'beavers.toml'), settings);
  vi.stubEnv('XDG_CACHE_HOME', cache);
  const search = composeSearch(new Config({ ...env, BEAVERS_HOME: home }), {
    notes: { list: async () => listing, read },
    locks: sqliteLocks(join(home, 'locks')),
    log: { info: (line) => logged.push(line), warn: (line) => logged.push(line) },
  });
  vi.unstubAllEnvs();
  onTestFinished(() => search.close());
  const find = (query, sees = () => true) => search.search(query, sees);
  const paths = async (query, sees) => (await find(query, sees)).map(({ path }) => path);
  return { search, find, paths, commit, reads, logged, home, indexFile: join(home, 'cache/notes.db') };
}

/** Options for the real model, which is downloaded by name the first time. */
export function withRealModel() {
  mkdirSync(MODEL_CACHE, { recursive: true });
  return { settings: '', cache: MODEL_CACHE, env: { HF_ENDPOINT: process.env.HF_ENDPOINT } };
}

export async function realModelFolder() {
  const weights = () => globSync('**/onnx/*.onnx', { cwd: MODEL_CACHE })[0];
  if (!weights()) {
    const { search } = searchOver({}, withRealModel());
    const { reason } = await search.check(() => {});
    await search.close();
    if (reason) throw new Error(reason);
  }
  return join(MODEL_CACHE, weights(), '../..');
}

export const everythingIn = (folder) =>
  globSync('**/*', { cwd: folder, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');

import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, globSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { everythingIn, realModelFolder, searchOver, temporaryFolder, withRealModel } from './search-rig.ts';

const NOTES = {
  'pets.md': 'Dogs are welcome in the office on Fridays.',
  'rollback.md': '# Rollback\n\nRevert a broken release by restoring the previous image.',
  'lunch.md': 'The canteen serves soup at noon.',
};
const PARAPHRASE = 'can I bring my puppy to work?';
const quietly = () => {};

const modelProcesses = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'ppid=,pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([parent, , ...args]) => Number(parent) === process.pid && args.join().includes('embedding-helper'))
    .map(([, pid]) => Number(pid));

/** Serves the real files, unless `answer` is replaced. */
async function startHub() {
  const folder = await realModelFolder();
  const hub = { requests: [], answer: (response, content) => response.end(content) };
  const server = createServer((request, response) => {
    hub.requests.push(request);
    hub.answer(response, readFileSync(join(folder, request.url.replace(/^.*\/resolve\/\w+\//, ''))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const env = { HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`, HF_TOKEN: 'hub-token' };
  return Object.assign(hub, { stop, options: { settings: '', env } });
}

afterEach(() => vi.useRealTimers());

describe('the real model', () => {
  it('finds paraphrases, lets exact words win, and finds nothing for what is unrelated or hidden', async () => {
    const notes = {
      ...NOTES,
      'code.md': 'PAY-4021: abandoned.',
      'near-code.md': 'The payment error PAY-4012 means a declined card payment.',
      'name.md': 'Avoid `getUserById`.',
      'near-name.md': 'To get a user by their id, call `getUserByKey`.',
      'ru.md': 'Копия хранится неделю.',
      'near-ru.md': 'Копилка храбрится.',
    };
    const { search, paths, commit } = searchOver(notes, withRealModel());
    await search.complete(quietly);
    expect(search.status()).toEqual({ ranking: 'hybrid' });
    const first = async (query) => (await paths(query))[0];
    expect(await first(PARAPHRASE)).toBe('pets.md');
    expect(await first('undo a bad deploy')).toBe('rollback.md');
    expect(await first('what does payment error PAY-4021 mean')).toBe('code.md');
    expect(await first('who calls getUserById')).toBe('name.md');
    expect(await first('копия')).toBe('ru.md');
    expect(await paths('volcanic eruptions')).toEqual([]);
    expect(await paths(PARAPHRASE, (path) => path !== 'pets.md')).not.toContain('pets.md');

    commit({ ...notes, 'new.md': 'Parking permits come from reception.' });
    expect(await first('parking permits for the office')).toBe('new.md');
    await expect.poll(() => first('vehicle pass')).toBe('new.md');
  });

  it('runs in a process that has no credentials, ends when idle and comes back', async () => {
    const { search, paths } = searchOver(NOTES, withRealModel());
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    await search.complete(quietly);
    const [pid] = modelProcesses();
    if (process.platform === 'linux')
      expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).toMatch(/^(NODE_CHANNEL\w+=\w+\0)*$/);
    vi.runOnlyPendingTimers();
    vi.useRealTimers();
    await expect.poll(modelProcesses).toEqual([]);
    expect(await paths(PARAPHRASE)).toEqual(['pets.md']);
    await search.close();
    expect(modelProcesses()).toEqual([]);
  });

  it('comes from a folder, and embeds again when the model is another', async () => {
    const before = searchOver(NOTES, withRealModel());
    await before.search.complete(quietly);
    cpSync(await realModelFolder(), join(before.home, 'model'), { recursive: true });
    const { search, paths } = searchOver(NOTES, { home: before.home, settings: '[memory]\nmodel_folder = "model"' });
    const progress = [];
    await search.complete((step) => progress.push(step));
    expect(progress.at(-1)).toEqual({ stage: 'embedding', done: 3, total: 3 });
    expect(await paths(PARAPHRASE)).toEqual(['pets.md']);
  });
});

describe('without a model', () => {
  it.each([
    ['turned off', 'embeddings = false', /turned off.*memory\.embeddings/],
    ['missing from its folder', 'model_folder = "nowhere"', /lacks a file.*memory\.model_folder/],
    ['broken in its folder', 'model_folder = "."', /did not run.*memory\.model_folder/],
  ])('search is lexical, and says that it is %s', async (_, setting, reason) => {
    const { search, paths, home } = searchOver(NOTES, { settings: `[memory]\n${setting}` });
    for (const name of ['tokenizer.json', 'tokenizer_config.json', 'model.onnx']) writeFileSync(join(home, name), '{}');
    await search.complete(quietly);
    expect(await paths('soup')).toEqual(['lunch.md']);
    expect(search.status()).toEqual({ ranking: 'lexical', reason: expect.stringMatching(reason) });
    expect(search.status().reason).not.toContain(home);
  });
});

describe('the download', () => {
  it('waits for content, is shared between homes, and is repaired when damaged', async () => {
    const hub = await startHub();
    const options = { ...hub.options, cache: temporaryFolder() };
    const { search, paths, commit } = searchOver({ 'team.md': '<!-- How the team works. -->\n' }, options);
    search.expectSearch();
    search.catchUp();
    await paths('team');
    await search.complete(quietly);
    expect([hub.requests, modelProcesses()]).toEqual([[], []]);

    commit(NOTES);
    search.catchUp();
    await expect.poll(() => paths(PARAPHRASE)).toEqual(['pets.md']);
    expect(hub.requests.map(({ headers }) => headers.authorization)).toEqual(Array(3).fill('Bearer hub-token'));

    writeFileSync(join(options.cache, globSync('**/tokenizer.json', { cwd: options.cache })[0]), 'damaged');
    const progress = [];
    expect(await searchOver({}, options).search.check((step) => progress.push(step))).toEqual({ ranking: 'hybrid' });
    expect(hub.requests).toHaveLength(4);
    expect(progress.at(-1)).toMatchObject({ stage: 'downloading', done: progress[0].total });
  });

  it.each([
    ['a 404', (response) => response.writeHead(404).end(), /answered 404/],
    [
      'a cut connection',
      (response, content) => response.write(content.subarray(0, 99), () => response.destroy()),
      /connection/,
    ],
    ['a corrupt file', (response, content) => response.end(content.fill(7, 0, 9)), /checksum/],
    ['a file without end', (response, content) => response.write(Buffer.concat([content, content])), /checksum/],
  ])('keeps nothing of %s, and is tried again later, not on each search', async (_, answer, reason) => {
    const hub = await startHub();
    const [serve, cache] = [hub.answer, temporaryFolder()];
    hub.answer = answer;
    const { search, paths, logged } = searchOver(NOTES, { ...hub.options, cache });
    await search.complete(quietly);
    expect([await paths('soup'), await paths('dog')]).toEqual([['lunch.md'], ['pets.md']]);
    expect(search.status()).toEqual({ ranking: 'lexical', reason: expect.stringMatching(reason) });
    expect([hub.requests.length, logged.length, everythingIn(cache)]).toEqual([1, 1, '']);

    hub.answer = serve;
    vi.setSystemTime(Date.now() + 120_000);
    await paths('soup');
    expect(search.status()).toEqual({ ranking: 'hybrid' });
  });

  it('fails quietly when nothing listens', async () => {
    const hub = await startHub();
    hub.stop();
    const { reason } = await searchOver(NOTES, hub.options).search.check(quietly);
    expect(reason).toMatch(/connection to the hub failed.*HF_ENDPOINT/);
  });

  it('holds up neither a search nor closing', async () => {
    const hub = await startHub();
    hub.answer = quietly;
    const { search, paths, logged } = searchOver(NOTES, hub.options);
    expect(await paths('soup')).toEqual(['lunch.md']);
    await expect.poll(() => hub.requests.length).toBe(1);
    expect(await paths('dog')).toEqual(['pets.md']);
    await search.close();
    expect(logged).toEqual([]);
  });
});

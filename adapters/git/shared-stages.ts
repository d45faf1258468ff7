import { existsSync } from 'node:fs';
import { glob, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { BranchPublisher } from '../../ports/publisher.ts';
import type { Repository } from '../../ports/repository.ts';
import type { Shelf } from '../../ports/shelf.ts';
import type { Staging } from '../../ports/staging.ts';

const PREFIX = 'stage ';
const OBJECTS = ['objects/??/*', 'objects/pack/*.{pack,idx}'];

/**
 * Any replica may check, publish or release commits that another's coder made. A stage's own objects never change once
 * written, so each is shelved as it is, and a replica that lacks it takes it down over its own mirror.
 */
export function sharedStages(
  root: string,
  local: { staging: Staging; branches: BranchPublisher },
  shelf: Shelf,
  code: CodeReader,
) {
  const { staging, branches } = local;
  const oneAtATime = pLimit(1);
  const keyOf = (stage: string, file = '') => `${PREFIX}${stage} ${file}`;
  const shelved = async (stage: string) =>
    (await shelf.keys(keyOf(stage))).map((key) => key.slice(keyOf(stage).length));

  async function shelve(stage: string): Promise<void> {
    const there = new Set(await shelved(stage));
    for await (const file of glob(OBJECTS, { cwd: join(root, stage) })) {
      if (!there.has(file)) await shelf.put(keyOf(stage, file), await readFile(join(root, stage, file)));
    }
  }

  async function takeDown(stage: string): Promise<void> {
    const lacking = async () => (await shelved(stage)).filter((file) => file && !existsSync(join(root, stage, file)));
    if (existsSync(join(root, stage)) && (await lacking()).length === 0) return;
    const about = await shelf.get(keyOf(stage));
    if (!about) return;
    const repository: Repository = JSON.parse(String(about));
    // The commits rest on a base that this mirror may not have yet.
    await code.open(repository);
    await staging.create(stage, repository);
    await oneAtATime(async () => {
      // Backwards, so that a pack is there before its index.
      for (const file of (await lacking()).reverse()) {
        const draft = join(root, stage, 'taken-down');
        await mkdir(dirname(join(root, stage, file)), { recursive: true });
        await writeFile(draft, (await shelf.get(keyOf(stage, file))) ?? '');
        await rename(draft, join(root, stage, file));
      }
    });
  }

  const reading =
    <Rest extends unknown[], Result>(use: (stage: string, ...rest: Rest) => Promise<Result>) =>
    (stage: string, ...rest: Rest) =>
      takeDown(stage).then(() => use(stage, ...rest));
  const adding = <Rest extends unknown[], Result>(use: (stage: string, ...rest: Rest) => Promise<Result>) =>
    reading(async (stage, ...rest: Rest) => {
      const result = await use(stage, ...rest);
      await shelve(stage);
      return result;
    });

  const shared: typeof local = {
    staging: {
      ...{ takeIn: adding(staging.takeIn), restamp: adding(staging.restamp) },
      ...{ pack: reading(staging.pack), files: reading(staging.files), commits: reading(staging.commits) },
      ...{ textOf: reading(staging.textOf), changedFiles: reading(staging.changedFiles) },
      ...{ mergeBase: reading(staging.mergeBase), readText: reading(staging.readText) },
      async create(stage, repository) {
        await staging.create(stage, repository);
        await shelf.put(keyOf(stage), Buffer.from(JSON.stringify(repository)));
      },
      // Only this replica's copy: it may be clearing up an unused standby while another is at work.
      discard: staging.discard,
      async discardOlderThan(time) {
        await staging.discardOlderThan(time);
        await shelf.removeOlderThan(PREFIX, time);
      },
    },
    branches: {
      ...branches,
      push: (change) => takeDown(change.stage).then(() => branches.push(change)),
      find: (change) => takeDown(change.stage).then(() => branches.find(change)),
    },
  };
  return shared;
}

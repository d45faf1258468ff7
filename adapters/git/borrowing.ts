import { glob, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';

/** Each stage under `stages`, with the name of the mirror whose objects it borrows. */
export async function borrowings(stages: string): Promise<{ stage: string; mirror: string }[]> {
  const found = [];
  for await (const file of glob('*/{*,.*}/objects/info/alternates', { cwd: stages })) {
    // The stage may have been discarded since it was listed.
    const objects = await readFile(join(stages, file), 'utf8').catch(() => undefined);
    if (objects) found.push({ stage: join(stages, file, '../../..'), mirror: basename(dirname(objects.trim())) });
  }
  return found;
}

/** Makes each stage find its mirror beside `stages`, wherever the two are moved. Returns those mirrors' names. */
export async function relinkStages(stages: string): Promise<string[]> {
  const found = await borrowings(stages);
  for (const { stage, mirror } of found) {
    const from = (folder: string, name: string) => relative(folder, join(stages, '../mirrors', mirror, name));
    await writeFile(join(stage, 'objects/info/alternates'), `${from(join(stage, 'objects'), 'objects')}\n`);
    await rm(join(stage, 'shallow'), { force: true });
    await symlink(from(stage, 'shallow'), join(stage, 'shallow'));
  }
  return [...new Set(found.map(({ mirror }) => mirror))];
}

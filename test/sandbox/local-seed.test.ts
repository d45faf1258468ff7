import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { layoutOf } from '../../adapters/local-sandbox/folders.ts';
import type { Holder } from '../../adapters/local-sandbox/holder.ts';
import { separateSeed } from '../../adapters/local-sandbox/seed.ts';
import { Tree } from '../../adapters/local-sandbox/tree.ts';
import { plant, tempFolder } from './host.ts';

// Real root needs no seed.
vi.mock('../../adapters/local-sandbox/holder.ts', () => ({ mayMount: () => false }));

/** A tree whose holder only pretends to mount. */
function treeWith({ mounts = false } = {}) {
  const layout = layoutOf(tempFolder());
  mkdirSync(layout.workspace, { recursive: true });
  const run = async (script: string) => ({
    ok: script.includes('mount') ? mounts : spawnSync('sh', ['-c', script], { cwd: layout.folder }).status === 0,
    output: '',
  });
  return { ...layout, seed: join(layout.folder, 'seed'), subject: new Tree({ run } as Holder, layout) };
}

describe.runIf(process.platform === 'linux')('a seed', () => {
  test('takes nothing through a link that has the name which an oddly named folder is listed under', () => {
    const [{ tree, seed, workspace }, outside] = [treeWith(), tempFolder()];
    for (const name of ['.git', 'private']) mkdirSync(join(outside, name));
    mkdirSync(Buffer.concat([Buffer.from(`${workspace}/`), Buffer.from([0xff])]));
    symlinkSync(outside, join(workspace, '\ufffd'));
    separateSeed(tree, seed, 'files/work');
    expect(readdirSync(outside)).toEqual(['.git', 'private']);
  });

  test('leaves what is in a read-only folder, and what fails to move', () => {
    const { tree, seed, workspace } = treeWith();
    for (const path of ['.git', 'locked/inner', 'src', 'stuck']) plant(join(workspace, path, 'file'));
    plant(join(seed, 'files/work/stuck/in-the-way'));
    chmodSync(join(workspace, 'locked'), 0o555);
    const rejoin = separateSeed(tree, seed, 'files/work');
    chmodSync(join(workspace, 'locked'), 0o755);
    expect([readdirSync(workspace), readdirSync(join(workspace, 'locked'))]).toEqual([
      ['.git', 'locked', 'stuck'],
      ['inner'],
    ]);
    rejoin();
    expect(readdirSync(workspace)).toEqual(['.git', 'locked', 'src', 'stuck']);
  });

  test.each([false, true])('and its draft are gone after a failure (overlay: %s)', async (mounts) => {
    const { subject, folder, workspace } = treeWith({ mounts });
    await subject.keepAs(join(tempFolder(), 'first'));
    for (const path of ['.git', 'src']) plant(join(workspace, path, 'file'), 'kept');
    const unwritable = join(tempFolder(), 'warm');
    symlinkSync(join(tempFolder(), 'missing/folder'), unwritable);
    await expect(subject.keepAs(join(unwritable, 'second'))).rejects.toThrow('ENOENT');
    expect(existsSync(join(folder, 'draft'))).toBe(false);
    expect(readFileSync(join(workspace, 'src/file'), 'utf8')).toBe('kept');
  });

  test("is not copied through the links of an earlier image's", async () => {
    const [{ subject, workspace }, images] = [treeWith(), tempFolder()];
    const [outside, inside] = [join(tempFolder(), 'file'), join(workspace, 'file')];
    plant(outside, 'untouched');
    symlinkSync(outside, inside);
    await subject.keepAs(join(images, 'first'));
    rmSync(inside);
    plant(inside, 'from the sandbox');
    await subject.keepAs(join(images, 'second'));
    expect([outside, inside].map((path) => readFileSync(path, 'utf8'))).toEqual(['untouched', 'from the sandbox']);
  });
});

import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Layout } from './folders.ts';
import { type Holder, mayMount } from './holder.ts';
import { publishImage, useImage } from './images.ts';
import { separateSeed } from './seed.ts';

/** `volatile` skips syncing, which would make every kill wait for the disk. */
const LAYERS = 'lowerdir=image/tree,upperdir=upper,workdir=overlay,volatile';

/** Only real root may use `redirect_dir`, which lets a folder of the image be renamed. */
const MOUNT = `mkdir -p upper overlay && {
  mount -n -t overlay -o ${LAYERS},redirect_dir=on overlay tree || mount -n -t overlay -o ${LAYERS},userxattr overlay tree
}`;

/** Some file systems accept the mount, and then cannot remake a folder that came from the image. */
const PROBE = '{ rmdir tree/probe && mkdir tree/probe || { umount -n tree; false; }; }';

/** A Linux sandbox's workspace and home: plain folders, or an overlay on an image. */
export class Tree {
  readonly #holder: Holder;
  readonly #layout: Layout;
  #overlaid = false;
  #imageKib: number | Promise<number> = 0;

  constructor(holder: Holder, layout: Layout) {
    this.#holder = holder;
    this.#layout = layout;
  }

  /** Replaces the tree with an image's, if there is such an image. */
  async startFrom(image: string): Promise<boolean> {
    rmSync(this.#layout.image, { force: true });
    // The link comes first, because it keeps the image from being pruned.
    symlinkSync(image, this.#layout.image);
    if (!(await useImage(image))) return false;
    const hasSeed = existsSync(join(image, 'seed'));
    if (hasSeed) await this.#copy('image/seed', 'upper');
    this.#overlaid = (await this.#holder.run(`${MOUNT} && ${PROBE}`)).ok;
    if (!this.#overlaid) {
      // The next image's seed would be copied through the links of this one.
      await this.#remove('upper overlay');
      await this.#copy('image/tree', 'tree');
      if (hasSeed) await this.#copy('image/seed', 'tree');
    }
    this.#imageKib = this.#overlaid ? (hasSeed ? this.#kibOf('image/seed') : 0) : await this.#kibOf('tree');
    return true;
  }

  async keepAs(image: string): Promise<void> {
    if (await useImage(image)) return;
    const draft = join(this.#layout.folder, 'draft');
    // Not recursive: a copy into an older draft would follow its links, and bring back what has been deleted since.
    mkdirSync(draft, { mode: 0o700 });
    try {
      await (this.#overlaid ? this.#keepCopy(draft, image) : this.#keepByMoving(draft, image));
    } finally {
      if (existsSync(draft)) await this.#remove('draft');
    }
  }

  async #keepCopy(draft: string, image: string): Promise<void> {
    await this.#copy('tree', 'draft/tree');
    this.#separateSeed(draft);
    publishImage(draft, image);
  }

  async #keepByMoving(draft: string, image: string): Promise<void> {
    const { tree } = this.#layout;
    // Moving takes no time, and keeps the inode numbers and times by which git knows that a file is unchanged.
    mkdirSync(join(tree, 'probe'), { recursive: true });
    renameSync(tree, join(draft, 'tree'));
    let rejoin: (() => void) | undefined;
    let published = false;
    try {
      rejoin = this.#separateSeed(draft);
      published = publishImage(draft, image);
    } finally {
      if (published) mkdirSync(tree);
      else {
        rejoin?.();
        renameSync(join(draft, 'tree'), tree);
      }
    }
    if (published && !(await this.startFrom(image))) throw new Error(`${image} was deleted while it was being kept.`);
  }

  /** What commands have added to the image. */
  async addedBytes(): Promise<number> {
    return ((await this.#kibOf(this.#overlaid ? 'upper tmp' : 'tree tmp')) - (await this.#imageKib)) * 1024;
  }

  #separateSeed(draft: string) {
    const workspace = relative(this.#layout.tree, this.#layout.workspace);
    return mayMount() ? undefined : separateSeed(join(draft, 'tree'), join(draft, 'seed'), workspace);
  }

  async #copy(from: string, to: string): Promise<void> {
    const { ok, output } = await this.#holder.run(`mkdir -p ${to} && cp -a ${from}/. ${to}`);
    if (!ok) throw new Error(`Cannot copy a sandbox's files. Check the space in ${this.#layout.folder}.\n${output}`);
  }

  async #remove(folders: string): Promise<void> {
    const { ok, output } = await this.#holder.run(`rm -rf ${folders}`);
    if (!ok) throw new Error(`Cannot delete a sandbox's files in ${this.#layout.folder}.\n${output}`);
  }

  /** The holder measures, because a command can make a folder that the helper may not read. */
  async #kibOf(folders: string): Promise<number> {
    return Number.parseInt((await this.#holder.run(`du -skc ${folders} 2>/dev/null | tail -n 1`)).output, 10) || 0;
  }
}

import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { git } from './git.ts';

/** Creates a bare repository whole or not at all. With `lender`, it sees that git folder's objects and copies none. */
export async function ensureBare(gitDir: string, lender?: string): Promise<void> {
  if (existsSync(gitDir)) return;
  await mkdir(dirname(gitDir), { recursive: true });
  const draft = await mkdtemp(`${gitDir}.new-`);
  try {
    await git(['init', '--quiet', '--bare', '--template='], { cwd: draft });
    if (lender) {
      await writeFile(join(draft, 'objects/info/alternates'), `${join(lender, 'objects')}\n`);
      // The link dangles, and so counts as absent, unless the lender is a shallow clone.
      await symlink(join(lender, 'shallow'), join(draft, 'shallow'));
    }
    // Of two at once, the second finds the first's.
    await rename(draft, gitDir).catch((error) => existsSync(gitDir) || Promise.reject(error));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

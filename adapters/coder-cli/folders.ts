import { mkdir, readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Cli } from './cli.ts';
import { removeFolder } from './install.ts';
import { layoutOf, untilExited } from './process.ts';
import type { CoderSettings } from './settings.ts';

const RETRY_MS = 50;

export interface RunFolder {
  path: string;
  release(): Promise<void>;
}

/** A folder belongs to whoever holds the lock of its name. Names are used again, so that locks do not pile up. */
export function runFolders(cli: Cli, { home, locks }: CoderSettings) {
  const parent = resolve(home, 'coders', 'runs');
  const prefix = `${cli.pin.id}-`;

  async function clear(path: string): Promise<void> {
    await untilExited(path);
    cli.salvage?.(path);
    await removeFolder(path);
  }

  function take(name: string): RunFolder | undefined {
    const unlock = locks.take(`coder-${name}`);
    const path = join(parent, name);
    return unlock && { path, release: () => clear(path).finally(unlock) };
  }

  async function takeNext(signal: AbortSignal): Promise<RunFolder> {
    for (let attempt = 1; ; attempt++) {
      const folder = take(prefix + (cli.runsAlone ? 'alone' : attempt));
      if (folder) return folder;
      if (cli.runsAlone) await setTimeout(RETRY_MS, undefined, { signal });
    }
  }

  return {
    async claim(signal: AbortSignal): Promise<RunFolder> {
      const folder = await takeNext(signal);
      try {
        await clear(folder.path);
        for (const path of Object.values(layoutOf(folder.path))) await mkdir(path, { recursive: true, mode: 0o700 });
        return folder;
      } catch (error) {
        await folder.release();
        throw error;
      }
    },

    async removeAbandoned(): Promise<void> {
      const names = await readdir(parent).catch(() => []);
      for (const name of names) if (name.startsWith(prefix)) await take(name)?.release();
    },
  };
}

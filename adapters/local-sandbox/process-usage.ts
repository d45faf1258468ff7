import { readdirSync, readFileSync, statfsSync } from 'node:fs';
import { MEMORY_FOLDERS } from './bubblewrap.ts';

export interface Process {
  pid: number;
  parent: number;
  session: number;
}

/** Reads a sandbox's own /proc, which lists no other process. A process that has just ended counts as nothing. */
export function processUsage(proc: string) {
  function read(pid: number, file: string): string {
    try {
      return readFileSync(`${proc}/${pid}/${file}`, 'latin1');
    } catch {
      return '';
    }
  }

  function bytesIn(text: string, fields: string[]): number {
    return sum(fields.map((field) => Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(text)?.[1] ?? 0))) * 1024;
  }

  function bytesInMemoryFolders(pid: number): number {
    try {
      const folders = MEMORY_FOLDERS.map((folder) => statfsSync(`${proc}/${pid}/root${folder}`));
      return sum(folders.map(({ blocks, bfree, bsize }) => (blocks - bfree) * bsize));
    } catch {
      return 0;
    }
  }

  return {
    list(): Process[] {
      const pids = readdirSync(proc).map(Number).filter(Number.isInteger);
      return pids.flatMap((pid) => {
        const stat = read(pid, 'stat');
        // The name comes before these, and may hold anything.
        const [, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
        return stat ? [{ pid, parent: Number(parent), session: Number(session) }] : [];
      });
    },

    /**
     * What one job's processes really hold: neither reserved address space nor cached files. A page that they share is
     * counted for each of them, unless `exactly` is asked for, which takes far longer.
     */
    memoryBytes(pids: number[], exactly: boolean): number {
      const texts = pids.map((pid) => (exactly && read(pid, 'smaps_rollup')) || read(pid, 'status'));
      const own = sum(texts.map((text) => bytesIn(text, ['RssAnon', 'VmSwap', 'Pss_Anon', 'SwapPss'])));
      const shared = sum(texts.map((text) => bytesIn(text, ['RssShmem', 'Pss_Shmem'])));
      // A mapped file of these folders is in both numbers.
      return own + Math.max(shared, pids[0] ? bytesInMemoryFolders(pids[0]) : 0);
    },
  };
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

import type { ChildProcess } from 'node:child_process';

/** Ends what is left of the process group that a detached child led. */
export function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // The group is already empty.
  }
}

import { join } from 'node:path';
import pRetry from 'p-retry';
import { removeAbandonedLocks } from '../abandoned-locks.ts';
import { git } from '../git.ts';

export const DURABLY = { 'core.fsync': 'committed,reference' };

/** Waits out a person's git, and clears up after a killed one. */
export const patientGit = (cwd: string, args: string[], input?: string): Promise<string> =>
  pRetry(() => git(args, { cwd, input, config: DURABLY }), {
    ...{ retries: 30, minTimeout: 20, maxTimeout: 300 },
    shouldRetry: ({ error }) => error.message.includes('.lock'),
    onFailedAttempt: async () => void (await removeAbandonedLocks(join(cwd, '.git')).catch(() => {})),
  });

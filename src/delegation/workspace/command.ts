import type { CommandResult } from '../../../ports/sandbox.ts';

export const succeeded = ({ exitCode, timedOut }: CommandResult): boolean => exitCode === 0 && !timedOut;

export const endingOf = ({ exitCode, timedOut }: CommandResult): string =>
  timedOut ? 'timed out' : `exit code ${exitCode}`;

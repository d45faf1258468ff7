import type { SandboxLimits } from '../../ports/sandbox.ts';

const WORDING: Record<keyof SandboxLimits, { unit: string; setting: string }> = {
  memoryMb: { unit: 'MB of memory', setting: 'memory_mb' },
  processes: { unit: 'processes', setting: 'processes' },
  diskMb: { unit: 'MB of disk', setting: 'disk_mb' },
};

/** What a command's output gains when it passes a limit. */
export function limitLine(passed: keyof SandboxLimits, limits: SandboxLimits): string {
  const { unit, setting } = WORDING[passed];
  return (
    `[sandbox] Stopped at the limit of ${limits[passed]} ${unit}. ` +
    `To allow more, raise [sandbox] ${setting} in beavers.toml.`
  );
}

import type { SandboxLimits } from '../../ports/sandbox.ts';

/** A command or a service that has been started. */
export interface Job {
  ended: Promise<{ exitCode: number; blockedHosts: string[]; passedLimits: (keyof SandboxLimits)[] }>;
  kill(): void;
}

export interface Launch {
  /** The name of the file in `Layout.commands` that holds the command. */
  id: string;
  /** As commands see it. */
  cwd: string;
  /** A service has none. */
  onOutput?: (chunk: Buffer) => void;
}

/** What each operating system provides. */
export interface Confinement {
  warm: boolean;
  /** The workspace, as commands see it. */
  workspace: string;
  /** Where the helper finds the folder that holds the workspace. Commands cannot replace it. */
  files: string;
  launch(launch: Launch): Promise<Job>;
  keepAs(imageFolder: string): Promise<void>;
  close(): Promise<void>;
}

/** How long output is awaited from a job that has ended. */
export const LAST_OUTPUT_MS = 2000;
export const MAX_BLOCKED_HOSTS_NAMED = 5;

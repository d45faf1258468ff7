import type { PrivateSources } from '../../ports/package-source.ts';
import type { CommandOptions, CommandResult, SandboxLimits } from '../../ports/sandbox.ts';
import type { Registries } from '../sandboxing/registries.ts';
import type { Programs } from './requirements.ts';
import type { View } from './view.ts';

/** All that a helper is told about the host. Only its gateway may read `credentials`. */
export interface Plan {
  programs: Programs;
  view: View;
  registries: Registries;
  credentials: PrivateSources['credentials'];
  hosts: string[];
  limits: SandboxLimits;
  /** The folder of the image to start from, which may not exist. */
  image?: string;
}

/** What a helper does once its sandbox is open. */
export interface OpenSandbox {
  run(command: string, options: CommandOptions): Promise<CommandResult>;
  serve(command: string, cwd: string): Promise<void>;
  putIn(hostFile: string, name: string): Promise<void>;
  takeOut(path: string, hostFile: string, maxBytes: number): Promise<void>;
  keepAs(imageFolder: string): Promise<void>;
}

export interface Calls extends OpenSandbox {
  open(plan: Plan): Promise<{ warm: boolean }>;
}

export interface Call {
  id: number;
  name: keyof Calls;
  args: unknown[];
}

export type Reply = { id: number; output: unknown } | { id: number; error: string } | { causeOfDeath: string };

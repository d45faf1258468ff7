import type { CommandOptions, CommandResult } from '../../ports/sandbox.ts';
import type { Registries } from '../sandboxing/registries.ts';
import type { Programs } from './requirements.ts';
import type { View } from './view.ts';

/** All that a helper is told about the host. It holds no credential. */
export interface Plan {
  programs: Programs;
  view: View;
  registries: Registries;
  hosts: string[];
}

export interface Calls {
  open: { input: Plan; output: undefined };
  run: { input: { command: string; options: CommandOptions }; output: CommandResult };
}

export type Call = { [Name in keyof Calls]: { id: number; name: Name; input: Calls[Name]['input'] } }[keyof Calls];

export type Reply = { id: number; output: unknown } | { id: number; error: string };

import type { Command } from 'commander';

export function addApiCommands(_program: Command): void {}

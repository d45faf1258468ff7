import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

export function addSetupCommands(program: Command): void {
  program
    .command('doctor')
    .description('check memory and its search, and give the fix for what is wrong')
    .option('--repo <name>', "instead, rehearse this repository's or folder's set-up and checks in a real sandbox")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('beavers doctor --repo acme/api'))
    .action(async (options) => exit(await (await import('../doctor.ts')).doctor(options)));
}

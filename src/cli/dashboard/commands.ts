import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

export function addDashboardCommands(program: Command): void {
  program
    .command('dashboard')
    .description('print a one-time link that signs you in to the dashboard')
    .option('--sign-out-all', 'end every session and unused link instead')
    .addHelpText('after', example('beavers dashboard'))
    .action(async (options) => exit(await (await import('./dashboard.ts')).dashboard(options)));
}

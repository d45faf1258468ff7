import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

export function addOperatingCommands(program: Command): void {
  program
    .command('backup')
    .description('save memory, settings, the database and unpublished work, also while serving')
    .argument('<file>', 'a new .tar.gz file, or - for standard output')
    .addHelpText('after', example('beavers backup beavers-$(date +%F).tar.gz'))
    .action(async (file: string) => exit(await (await import('./backup.ts')).backup(file)));

  program
    .command('restore')
    .description('fill an empty home from a backup')
    .argument('<file>', 'a file from beavers backup, or - for standard input')
    .addHelpText('after', example('BEAVERS_HOME=~/.beavers-new beavers restore beavers.tar.gz'))
    .action(async (file: string) => exit(await (await import('./backup.ts')).restoreBackup(file)));

  const upgrade = program
    .command('upgrade')
    .description('keep a way back from a release that changes the format of the database')
    .addHelpText('after', example('beavers upgrade prepare'));

  upgrade
    .command('prepare')
    .description('copy the database, just before a new release first starts')
    .addHelpText('after', example('beavers upgrade prepare'))
    .action(async () => exit(await (await import('./upgrade.ts')).prepare()));

  upgrade
    .command('undo')
    .description('put that copy back, if this release cannot read the database')
    .addHelpText('after', example('beavers upgrade undo'))
    .action(async () => exit(await (await import('./upgrade.ts')).undo()));
}

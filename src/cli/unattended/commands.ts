import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

export function addUnattendedCommands(program: Command): void {
  program
    .command('emit')
    .description('report an event, which Beavers passes on if it matters')
    .requiredOption('--source <name>', 'what reports it; [sources.NAME] in beavers.toml can give it a channel')
    .requiredOption('--kind <kind>', 'a word for what happened')
    .requiredOption('--summary <text>', 'what happened')
    .option('--dedupe-key <key>', 'events of one source with this key count once a day')
    .option('--urgent', 'bypass quiet hours and spacing')
    .addHelpText('after', example('beavers emit --source backups --kind failed --summary "The nightly dump failed"'))
    .action(async (options) => exit(await (await import('./emit.ts')).emit(options)));

  program
    .command('pause')
    .description('hold all unattended work, and lose none of it')
    .option('--for-minutes <number>', 'resume by itself after this long')
    .addHelpText('after', example('beavers pause --for-minutes 90'))
    .action(async (options) => exit(await (await import('./pause.ts')).pause(options)));

  program
    .command('resume')
    .description('end a pause')
    .addHelpText('after', example('beavers resume'))
    .action(async () => exit(await (await import('./pause.ts')).resume()));

  program
    .command('status')
    .description('show the pause, the queue, schedules and dead letters')
    .option('--json', 'print it as JSON')
    .addHelpText('after', example('beavers status --json'))
    .action(async (options) => exit(await (await import('./status.ts')).status(options)));

  program
    .command('retry')
    .description('queue dead letters again')
    .argument('[ids...]', 'as beavers status lists them')
    .option('--all', 'every one')
    .option('--discard', 'give them up instead')
    .addHelpText('after', example('beavers retry --all'))
    .action(async (ids: string[], options) => exit(await (await import('./retry.ts')).retry(ids, options)));
}

import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

export function addMemoryCommands(program: Command): void {
  const memory = program
    .command('memory')
    .description('search, read, undo and seed what Beavers remembers')
    .addHelpText('after', example('beavers memory log'));

  memory
    .command('search')
    .description('print the five passages that match best')
    .argument('<query...>', 'words or a question, or - for a query on each line of standard input')
    .option('--json', 'print a line [{"path","text"}] for each query')
    .option('--channel <id>', "also search this channel's own memory")
    .option('--person <id>', "also search this person's own memory")
    .addHelpText('after', example('beavers memory search "when may we deploy?"'))
    .action(async (words: string[], options) => exit(await (await import('./search.ts')).search(words, options)));

  memory
    .command('log')
    .description('show the latest changes, newest first, with their diffs')
    .option('-n, --count <number>', 'how many', '20')
    .addHelpText('after', example('beavers memory log -n 5'))
    .action(async (options) => exit(await (await import('./log.ts')).log(options)));

  memory
    .command('undo')
    .description('take one change back, and keep those after it')
    .argument('[commit]', 'by default the last write that has not been undone')
    .addHelpText('after', example('beavers memory undo 3f2a9c1d'))
    .action(async (commit?: string) => exit(await (await import('./undo.ts')).undo(commit)));

  memory
    .command('import')
    .description('seed notes from a folder of Markdown, as one commit and with no model')
    .argument('<folder>')
    .option('--dry-run', 'report what would happen, and import nothing')
    .option('--into <folder>', "where in memory, by default notes/ and the folder's name")
    .addHelpText('after', example('beavers memory import docs/adr --into repos/acme/api/adr'))
    .action(async (folder: string, options) => exit(await (await import('./import.ts')).importFolder(folder, options)));
}

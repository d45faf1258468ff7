import { setFlagsFromString } from 'node:v8';
import { Command } from 'commander';
import { sanitise } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';
import { VERSION } from '../version.ts';
import { addApiCommands } from './api/commands.ts';
import { addDashboardCommands } from './dashboard/commands.ts';
import { example, exit } from './ending.ts';
import { addEvalCommands } from './eval/commands.ts';
import { addMemoryCommands } from './memory/commands.ts';
import { addOperatingCommands } from './operating/commands.ts';
import { addSetupCommands } from './setup/commands.ts';
import { addUnattendedCommands } from './unattended/commands.ts';

// Left to grow, V8's space for new objects adds some 60 MB to a server, and makes it no faster.
setFlagsFromString('--semi-space-growth-factor=1');
// Everything that Beavers stores is private to its user.
process.umask(0o077);

function fail(error: unknown): void {
  process.stderr.write(`${sanitise(messageOf(error))}\n`);
  exit(1);
}

process.on('unhandledRejection', fail);
// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit(0));

const REPO_OPTION = ['--repo <folder>', 'work on this local repository, whatever BEAVERS_REPOS lists'] as const;

// Each command is imported when it runs, so that none pays for another's libraries.
const program = new Command('beavers')
  .description('An engineering teammate that answers from your repositories, and proves the changes it makes.')
  .version(VERSION)
  .showHelpAfterError('Add --help for the usage.')
  .addHelpText('after', example('beavers init && beavers serve'));

program
  .command('serve')
  .description('serve Slack, webhooks, hooks and GET /healthz')
  .addHelpText('after', example('PORT=8377 beavers serve'))
  .action(async () => exit(await (await import('./serve.ts')).serve()));

program
  .command('ask')
  .description('ask one question, or for one change')
  .argument('<question...>')
  .option('-y, --yes', 'approve the work order, if there is one')
  .option(...REPO_OPTION)
  .addHelpText('after', example('beavers ask "Where are retries configured?"'))
  .action(async (words: string[], options) => exit(await (await import('./ask.ts')).ask(words.join(' '), options)));

program
  .command('chat')
  .description('talk in this terminal')
  .option(...REPO_OPTION)
  .addHelpText('after', example('cd my-project && beavers chat'))
  .action(async (options) => exit(await (await import('./chat.ts')).chat(options)));

program
  .command('tool')
  .description('run one read tool, and print what a model would see')
  .argument('[name]')
  .argument('[json]', "the tool's input", '{}')
  .option('--list', 'print the definitions of the tools as JSON')
  .addHelpText('after', example(`beavers tool search_code '{"query": "retry"}'`))
  .action(async (name: string | undefined, json: string, options) =>
    exit(await (await import('./tool.ts')).tool(name, json, options)),
  );

addSetupCommands(program);
addMemoryCommands(program);
addUnattendedCommands(program);
addDashboardCommands(program);
addApiCommands(program);
addOperatingCommands(program);
addEvalCommands(program);

program
  .command('excerpt')
  .description('print the 4,096 bytes of a CI log that show its failure')
  .argument('<files...>', 'log files, or - for standard input')
  .option('--json', 'print a line {"file","excerpt"} for each file')
  .addHelpText('after', example('gh run view --log | beavers excerpt -'))
  .action(async (files: string[], options) => exit(await (await import('./excerpt.ts')).excerpt(files, options)));

program
  .command('demo')
  .description('watch the whole job on local stand-ins, with a scripted model and no account')
  .addHelpText('after', example('beavers demo'))
  .action(async () => exit(await (await import('./demo.ts')).demo()));

await program.parseAsync().catch(fail);

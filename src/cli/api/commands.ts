import type { Command } from 'commander';
import { example, exit } from '../ending.ts';

const SCOPES = `
Scopes:
  read     the read tools and search_memory, through /mcp
  ask      questions, through /chat/stream and the ask tool
  propose  ask, and work orders too, each of which the owner must approve in Slack`;

export function addApiCommands(program: Command): void {
  const token = program
    .command('token')
    .description('make, list and revoke tokens for the HTTP API and /mcp')
    .addHelpText('after', example('beavers token create my-editor'));

  token
    .command('create')
    .description('make a token, and print it this once')
    .argument('<name>', 'who or what will use it')
    .option('--scope <scopes...>', 'what it may do (default: read ask)')
    .option('--repos <repos...>', 'the repositories that it may use (default: all)')
    .option('--expires-days <number>', 'when it stops working, or 0 for never', '90')
    .addHelpText('after', `${SCOPES}\n${example('beavers token create my-editor --scope read --repos acme/shop')}`)
    .action(async (name: string, options) => exit(await (await import('./create.ts')).create(name, options)));

  token
    .command('list')
    .description('list the tokens, without their secrets')
    .option('--json', 'print them as JSON')
    .addHelpText('after', example('beavers token list'))
    .action(async (options) => exit(await (await import('./tokens.ts')).list(options)));

  token
    .command('revoke')
    .description('end a token at once, and its open streams')
    .argument('<name>')
    .addHelpText('after', example('beavers token revoke my-editor'))
    .action(async (name: string) => exit(await (await import('./tokens.ts')).revoke(name)));

  token
    .command('log')
    .description('show the last 200 tool calls through /mcp')
    .argument('[name]', "only this token's")
    .option('--json', 'print them as JSON')
    .addHelpText('after', example('beavers token log my-editor'))
    .action(async (name: string | undefined, options) => exit(await (await import('./tokens.ts')).log(name, options)));
}

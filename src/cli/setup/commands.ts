import { type Command, Option } from 'commander';
import { example, exit } from '../ending.ts';
import { FLAGS, isVariable, SETTINGS } from './flags.ts';

export function addSetupCommands(program: Command): void {
  const init = program
    .command('init')
    .description('set up Slack, GitHub and a model, checking each value as it is given');
  const flags = SETTINGS.map((setting) => {
    const [flag, meaning] = FLAGS[setting];
    const option = new Option(flag, isVariable(setting) ? `${meaning} (or ${setting})` : meaning);
    init.addOption(option);
    return [setting, option.attributeName()] as const;
  });
  init
    .option('--no-slack', 'set up for the terminal only')
    .option('--no-input', 'ask nothing, as when there is no terminal')
    .option('--force', 'replace saved settings with those given')
    .addHelpText('after', '\nGive secrets in the environment: others on this machine can see a command line.')
    .addHelpText(
      'after',
      example('beavers init\n  beavers init --no-input --repos acme/api,acme/web --owner U012AB3CD'),
    )
    .action(async (options) => {
      const given = Object.fromEntries(
        flags.filter(([, key]) => key in options).map(([name, key]) => [name, options[key]]),
      );
      exit(await (await import('./init.ts')).init(given, options));
    });

  program
    .command('doctor')
    .description('check everything that Beavers depends on, and give the fix for what is wrong')
    .option('--repo <name>', "instead, rehearse this repository's or folder's set-up and checks in a real sandbox")
    .option('--json', 'print the result as JSON')
    .addHelpText('after', example('beavers doctor\n  beavers doctor --repo acme/api'))
    .action(async ({ repo, json }) => {
      if (repo === undefined) exit(await (await import('../doctor.ts')).doctor({ json }));
      else exit(await (await import('../rehearse.ts')).rehearseRepository({ repo, json }));
    });
}

import { type Command, InvalidArgumentError } from 'commander';
import { example, exit } from '../ending.ts';

const wholeUpTo = (most: number) => (text: string) => {
  const value = Number(text.replace(/[,_](?=\d{3}\b)/g, ''));
  if (Number.isInteger(value) && value >= 1 && value <= most) return value;
  throw new InvalidArgumentError(`Give a whole number from 1 to ${most.toLocaleString('en-US')}.`);
};

function dollars(text: string): number {
  const value = Number(text.replace(/^\$/, ''));
  if (Number.isFinite(value) && value > 0) return value;
  throw new InvalidArgumentError('Give an amount above 0, such as 2.50.');
}

export function addEvalCommands(program: Command): void {
  const evaluate = program
    .command('eval')
    .description('score a model and your prompts on cases that code checks')
    .argument('[cases...]', 'files, folders, or built-in cases or groups by name; by default every built-in case')
    .option('--model <provider/model>', 'answer and curate with this model')
    .option('--prompts <folder>', "prompt files to try, on top of the home's")
    .option('-n, --repeats <number>', 'trials of each case', wholeUpTo(100), 3)
    .option('--concurrency <number>', 'trials at once', wholeUpTo(32), 4)
    .option('--max-cost <dollars>', 'start no trial after spending this', dollars, 10)
    .option('--max-tokens <number>', 'start no trial after using this many', wholeUpTo(1e10), 3_000_000)
    .option('--save <file>', "where to save the run as JSON; by default in the home's eval-runs/")
    .option('--scripted', 'label the run as a check of the harness, for a mock server that does not say so itself')
    .option('--dry-run', 'check and list the cases, with no model')
    .addHelpText('after', example('beavers eval answers --prompts ./trial --save after.json'))
    .action(async (cases: string[], options) => exit(await (await import('./run.ts')).evaluate(cases, options)));

  evaluate
    .command('compare')
    .description('compare two saved runs, case by case')
    .argument('<first>')
    .argument('<second>')
    .addHelpText('after', example('beavers eval compare before.json after.json'))
    .action(async (first: string, second: string) => exit((await import('./compare.ts')).compare(first, second)));
}

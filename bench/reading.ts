import { join } from 'node:path';
import { BIN, heading, report, run, timed, timeEach } from './measure.ts';
import { call, REPO, type Rig } from './rig.ts';
import type { Samples } from './subject.ts';
import { lastCallTimes } from './tool-times.ts';

const CALLS_PER_RUN = 9;

/** Each call is a turn of a real run behind Slack, after the run's fetch. Times are from the run's own events. */
async function toolTimes(rig: Rig, name: string, inputs: Record<string, unknown>[]): Promise<number[]> {
  for (let first = 0; first < inputs.length; first += CALLS_PER_RUN) {
    const calls = inputs.slice(first, first + CALLS_PER_RUN).map((input) => call(name, { repo: REPO, ...input }));
    const turns = [call('checks', { repo: REPO }), ...calls];
    rig.script((index) => turns[index] ?? { text: 'Done.' });
    await rig.ask('Read.');
  }
  return lastCallTimes(rig.home, name, inputs.length);
}

export async function benchReading(rig: Rig, { paths, queries }: Samples): Promise<void> {
  const git = (...args: string[]) => run('git', args, { cwd: rig.gitDir });
  const grep = (query: string) =>
    git('grep', '-nIF', ...(query === query.toLowerCase() ? ['-i'] : []), '-e', query, 'main');
  const [path = '', ...others] = paths;
  const few = others.slice(0, 18);
  heading('Read tools, in a run behind Slack');

  rig.script((index) =>
    index === 0 ? call('read_file', { repo: REPO, path }) : { text: `It begins at \`${path}:1\`.` },
  );
  let answer = '';
  const cold = await timed(async () => {
    answer = (await rig.ask('Where does it begin?')).text;
  });
  if (!answer.includes(`/blob/${(await git('rev-parse', 'main')).trim()}/`))
    throw new Error(`No permalink in: ${answer}`);
  const clone = await timed(() =>
    git('clone', '--quiet', '--bare', '--no-local', '.', join(rig.folder, 'baseline.git')),
  );
  report('First cited answer, with the first fetch', { values: [cold], baseline: ['git clone --bare', [clone]] });
  report('Later cited answers, each with its fetch', {
    values: await timeEach(few, () => rig.ask('Where does it begin?')),
  });

  report('search_code', {
    values: await toolTimes(
      rig,
      'search_code',
      queries.map((query) => ({ query })),
    ),
    baseline: ['git grep', await timeEach(queries, grep)],
    target: { under: 150, at: 0.95 },
  });
  report('read_file', {
    values: await toolTimes(
      rig,
      'read_file',
      paths.map((each) => ({ path: each })),
    ),
    baseline: ['git show', await timeEach(paths, (each) => git('show', `main:${each}`))],
    target: { under: 5, at: 0.95 },
  });
  const plainGit: [string, (path: string) => Record<string, unknown>, (path: string) => string[]][] = [
    ['list_files', () => ({}), () => ['ls-tree', '-r', '--name-only', 'main']],
    ['history', (each) => ({ path: each }), (each) => ['log', '-31', 'main', '--', each]],
    ['blame', (each) => ({ path: each }), (each) => ['blame', 'main', '--', each]],
    ['diff', () => ({}), () => ['show', 'main']],
  ];
  for (const [name, input, command] of plainGit) {
    const baseline = await timeEach(few, (each) => git(...command(each)));
    report(name, { values: await toolTimes(rig, name, few.map(input)), baseline: [`git ${command('')[0]}`, baseline] });
  }
  const definitions = await run(process.execPath, [BIN, 'tool', '--list']);
  report('All tool definitions', {
    values: [Buffer.byteLength(definitions)],
    unit: 'bytes',
    target: { under: 10_000, at: 1 },
  });
  console.log(`\nThe cited answer: ${answer.split('\n')[0]}`);
}

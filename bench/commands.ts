import { BIN, heading, report, run, timeEach } from './measure.ts';
import type { Rig } from './rig.ts';
import type { Samples } from './subject.ts';

export async function benchCommands(rig: Rig, { paths, queries }: Samples): Promise<void> {
  const node = (...args: string[]) =>
    run(process.execPath, args, { env: { ...rig.environment, BEAVERS_REPOS: rig.gitDir } });
  const tool = (name: string, input: object) =>
    node(BIN, 'tool', name, JSON.stringify({ repo: 'subject.git', ...input }));
  const few = paths.slice(0, 10);
  const baseline: [string, number[]] = ['an empty Node', await timeEach(few, () => node('-e', ''))];
  heading('Whole commands, on a local folder');

  report('beavers --help', { values: await timeEach(few, () => node(BIN, '--help')), baseline });
  report('beavers tool read_file', { values: await timeEach(few, (path) => tool('read_file', { path })), baseline });
  report('beavers tool search_code', {
    values: await timeEach(queries.slice(0, 10), (query) => tool('search_code', { query })),
    baseline,
  });
  rig.script(() => ({ text: 'An answer.' }));
  report('beavers ask', { values: await timeEach(few, () => node(BIN, 'ask', 'Anything?')), baseline });
}

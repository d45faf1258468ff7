import { join } from 'node:path';
import { gitIn } from '../standins/sample-repository.ts';
import { fill } from './dashboard.ts';
import { BIN, heading, report, run, timed, timeEach } from './measure.ts';
import { call, type Rig } from './rig.ts';
import { generateRepository } from './subject.ts';

const [REPOSITORIES, FILES_EACH, RUNS] = [100, 100, 100_000];
const times = (count: number) => Array.from({ length: count });

async function serving(rig: Rig, env: Rig['environment'], work: () => Promise<void>): Promise<void> {
  const started = performance.now();
  const server = await rig.serve(env);
  report('Start to socket open', { values: [performance.now() - started] });
  await work().finally(server.stop);
}

export async function benchLarge(rig: Rig): Promise<void> {
  const source = generateRepository(join(rig.folder, 'many'), FILES_EACH);
  const folders = times(REPOSITORIES).map((_, index) => {
    const gitDir = join(rig.folder, `many${index}.git`);
    gitIn(rig.folder, 'clone', '--quiet', '--bare', source, gitDir);
    rig.github.addRepository(`many/repository${index}`, { gitDir });
    return gitDir;
  });
  const asking = (count: number) => timeEach(times(count), () => rig.ask('Anything?'));

  heading(`With ${REPOSITORIES} repositories of ${FILES_EACH} files, listed as many/*`);
  await serving(
    rig,
    { ...rig.environment, BEAVERS_HOME: join(rig.folder, 'many-home'), BEAVERS_REPOS: 'many/*' },
    async () => {
      rig.script(() => ({ text: 'An answer.' }));
      report('Mention to whole answer', { values: (await asking(21)).slice(1) });
      rig.script((index) =>
        index === 0 ? call('search_code', { query: 'matches nothing at all' }) : { text: 'None.' },
      );
      const [first = Number.NaN, ...later] = await asking(4);
      const fetchAndGrep = async (cwd: string) => {
        await run('git', ['fetch', '--quiet', source], { cwd });
        await run('git', ['grep', 'matches nothing at all', 'HEAD'], { cwd });
      };
      report('An answer that searches all of them, with their first fetch', { values: [first] });
      report('The same, later', {
        values: later,
        baseline: ['git fetch and grep of each, on disk', [await timed(() => timeEach(folders, fetchAndGrep))]],
      });
    },
  );

  heading(`With ${RUNS} stored runs`);
  const env = { ...rig.environment, BEAVERS_HOME: join(rig.folder, 'full-home') };
  await fill(rig, env.BEAVERS_HOME, RUNS);
  await serving(rig, env, async () => {
    rig.script(() => ({ text: 'An answer.' }));
    report('Mention to whole answer', { values: (await asking(21)).slice(1) });
    const node = (...args: string[]) => timeEach(times(5), () => run(process.execPath, args, { env }));
    const baseline: [string, number[]] = ['an empty Node', await node('-e', '')];
    report('beavers status', { values: await node(BIN, 'status'), baseline });

    const emit = (index: number) =>
      run(process.execPath, [BIN, 'emit', '--source=bench', '--kind=k', `--summary=${index}`, '--urgent'], { env });
    const told = () => rig.slack.messages(rig.slack.dm(rig.owner)).length;
    const before = told();
    const emitted: number[] = [];
    const heard = await timeEach([...times(10).keys()], async (index) => {
      emitted.push(await timed(() => emit(index)));
      await rig.slack.waitFor(() => told() > before + index);
    });
    report('beavers emit', { values: emitted, baseline });
    report('The same, until the owner has the message', { values: heard });
  });
}

import { setTimeout } from 'node:timers/promises';
import { heading, report, run, timed } from './measure.ts';
import type { Rig } from './rig.ts';

const MENTIONS = 40;
const BURST = 50;
const MODEL_MS = 300;
const SLOTS = 4;

const megabytes = async (pid?: number) => Number(await run('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

export async function benchSlack(rig: Rig): Promise<void> {
  heading('Slack, over the socket');
  const starts: number[] = [];
  for (let count = 0; count < 5; count++) {
    const started = performance.now();
    const server = await rig.serve();
    starts.push(performance.now() - started);
    await server.stop();
  }
  const emptyNode = async () => [await timed(() => run(process.execPath, ['-e', '']))];
  report('Start to socket open', { values: starts, baseline: ['an empty Node', await emptyNode()] });

  const server = await rig.serve();
  try {
    await setTimeout(15_000);
    const floor = Number(await run(process.execPath, ['-p', 'process.memoryUsage().rss'])) / 2 ** 20;
    report('Idle memory after 15 s', {
      values: [await megabytes(server.pid)],
      unit: 'MB',
      baseline: ['an empty Node', [floor]],
    });
    await oneAtATime(rig);
    await burst(rig);
    report('Memory after the burst', { values: [await megabytes(server.pid)], unit: 'MB' });
  } finally {
    await server.stop();
  }
}

async function oneAtATime(rig: Rig): Promise<void> {
  const times = { sign: [] as number[], model: [] as number[], answer: [] as number[], call: [] as number[] };
  for (let count = 0; count <= MENTIONS; count++) {
    const started = performance.now();
    rig.script(() => {
      times.model.push(performance.now() - started);
      return { text: 'An answer.' };
    });
    const { versions } = await rig.ask('Anything?');
    times.sign.push((versions[0]?.at ?? Number.NaN) - started);
    times.answer.push((versions.at(-1)?.at ?? Number.NaN) - started);
    await setTimeout(50);
    const headers = { authorization: `Bearer ${rig.slack.botToken}` };
    times.call.push(
      await timed(() =>
        fetch(`${rig.slack.apiUrl}auth.test`, { method: 'POST', headers }).then((reply) => reply.text()),
      ),
    );
  }
  report('First answer after a start', { values: times.answer.slice(0, 1) });
  report('Mention to first visible sign', {
    values: times.sign.slice(1),
    baseline: ['one bare call to the stand-in', times.call],
  });
  report('Mention to model request', { values: times.model.slice(1) });
  report('Mention to whole answer', { values: times.answer.slice(1) });
  report('First model request', { values: [rig.model.requests[0]?.bytes ?? Number.NaN], unit: 'bytes' });
}

async function burst(rig: Rig): Promise<void> {
  rig.script(() => setTimeout(MODEL_MS, { text: 'An answer.' }));
  const channels = Array.from({ length: BURST }, (_, index) => rig.slack.addChannel({ name: `burst-${index}` }));
  report(`${BURST} mentions at once, with a ${MODEL_MS} ms model`, {
    values: [await timed(() => Promise.all(channels.map((channel) => rig.ask('Anything?', channel))))],
    baseline: [`the floor for ${SLOTS} slots`, [Math.ceil(BURST / SLOTS) * MODEL_MS]],
  });
}

import { setTimeout } from 'node:timers/promises';
import { CONTEXT_CHARACTERS } from '../src/conversation/opening.ts';
import { ORDER } from './change.ts';
import { heading, report, run, timed } from './measure.ts';
import { call, type Rig, startRig, timeMention } from './rig.ts';

const MENTIONS = 40;
export const BURST = 50;
export const MODEL_MS = 300;
const SLOTS = 4;
const FLOOR: [string, number[]] = [`the floor for ${SLOTS} slots`, [Math.ceil(BURST / SLOTS) * MODEL_MS]];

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
    report(`${BURST} mentions at once, with a ${MODEL_MS} ms model`, {
      values: [await burst(rig)],
      baseline: FLOOR,
      target: { under: 4500, at: 1 },
    });
    report('Memory after the burst', { values: [await megabytes(server.pid)], unit: 'MB' });
    await longThread(rig);
    await stopping(rig);
  } finally {
    await server.stop();
  }
}

async function oneAtATime(rig: Rig): Promise<void> {
  const times = { sign: [] as number[], model: [] as number[], answer: [] as number[], call: [] as number[] };
  for (let count = 0; count <= MENTIONS; count++) {
    const mention = await timeMention(rig);
    for (const key of ['sign', 'model', 'answer'] as const) times[key].push(mention[key]);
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
    target: { under: 15, at: 0.5 },
    baseline: ['one bare call to the stand-in', times.call],
  });
  report('Mention to model request', { values: times.model.slice(1), target: { under: 30, at: 0.5 } });
  report('Mention to whole answer', { values: times.answer.slice(1), target: { under: 60, at: 0.5 } });
  report('First model request', { values: [rig.model.requests[0]?.bytes ?? Number.NaN], unit: 'bytes' });
}

export async function burst(rig: Rig): Promise<number> {
  rig.script(() => setTimeout(MODEL_MS, { text: 'An answer.' }));
  const channels = Array.from({ length: BURST }, (_, index) => rig.slack.addChannel({ name: `burst-${index}` }));
  const time = await timed(() => Promise.all(channels.map((channel) => rig.ask('Anything?', channel))));
  if (channels.some((channel) => rig.slack.messages(channel).length !== 2))
    throw new Error('A mention was answered twice.');
  return time;
}

async function longThread(rig: Rig): Promise<void> {
  const { slack, channel, owner: user } = rig;
  rig.script(() => ({ text: 'An answer.' }));
  for (const replies of [120, 1200, 12_000]) {
    const thread = slack.say({ channel, user, text: 'The start.', silently: true });
    for (let index = 0; index < replies; index++)
      slack.say({ channel, user, thread, text: `Reply ${index}. ${'More words. '.repeat(20)}`, silently: true });
    report(`Answer in a thread of ${replies} replies`, {
      values: [await timed(() => rig.ask('Anything?', channel, thread))],
    });
    const opening = rig.model.requests.findLast(({ tools }) => tools.includes('read_file'))?.messages[0]?.text ?? '';
    report('Its context', {
      values: [opening.length],
      unit: 'characters',
      target: { under: CONTEXT_CHARACTERS, at: 1 },
    });
  }
}

/** Until the thread says so and the coder's process is gone. */
async function stopping(rig: Rig): Promise<void> {
  const { slack, channel, owner: user } = rig;
  const command = `sleep 1000.${process.pid}`;
  const isRunning = async () => (await run('ps', ['-eo', 'args'])).split('\n').includes(command);
  rig.script((_index, _result, isCoder) => (isCoder ? call('bash', { command }) : call('delegate', ORDER)));
  const thread = (await rig.ask('Make the change.')).thread_ts ?? '';
  const saying = (words: string) =>
    slack.waitFor(() => rig.replies(channel, thread).find(({ text }) => text.startsWith(words)));
  await slack.click({ channel, ts: (await saying('Work order')).ts, user, button: 'Approve' });
  for (const limit = AbortSignal.timeout(1_800_000); !(await isRunning()); )
    await setTimeout(100, undefined, { signal: limit });

  const time = await timed(async () => {
    slack.say({ channel, user, thread, text: 'stop' });
    await saying('Stopped');
    for (const limit = AbortSignal.timeout(60_000); await isRunning(); ) limit.throwIfAborted();
  });
  report('"stop" to a dead sandbox', { values: [time], target: { under: 2000, at: 1 } });
}

export async function benchRateLimits(source: string): Promise<void> {
  const rig = await startRig(source, { rateLimits: true });
  const server = await rig.serve();
  try {
    heading("Slack, with the stand-in's rate limits on");
    report(`${BURST} mentions at once, each answered once`, { values: [await burst(rig)], baseline: FLOOR });
  } finally {
    await server.stop();
    await rig.close();
  }
}

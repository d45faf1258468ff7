import { globSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { startWorld, type World } from '../../standins/world.ts';
import { percentile, timed } from '../measure.ts';
import type { Contender } from './contenders.ts';

export const BURST = { mentions: 50, modelMs: 300 };
const MENTIONS = 20;
const ANSWER = 'Forty-two beavers.';
const IDLE_MS = 15_000;
const PATIENCE_MS = 300_000;

export type Figures = Awaited<ReturnType<typeof measure>>;

function readIfAlive(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

/** Of a process and all its descendants. */
function megabytes(pid: number | string | undefined): number {
  const own = Number(/VmRSS:\s+(\d+)/.exec(readIfAlive(`/proc/${pid}/status`))?.[1] ?? 0) / 1024;
  const children = globSync(`/proc/${pid}/task/*/children`).flatMap((file) => readIfAlive(file).match(/\d+/g) ?? []);
  return children.reduce((sum, child) => sum + megabytes(child), own);
}

/** Until the answer stands in the channel, and not as a draft. */
async function ask({ slack, requester: user }: World, channel: string): Promise<void> {
  const ts = slack.say({ channel, user, text: `<@${slack.botUserId}> How many are there?` });
  const isAnswer = (message: { ts: string }) => {
    const shown = JSON.stringify({ ...message, versions: undefined });
    return message.ts > ts && shown.includes(ANSWER) && !shown.includes(':transient');
  };
  await slack.waitFor(() => slack.messages(channel).some(isAnswer), PATIENCE_MS);
}

async function measure(world: World, start: ReturnType<Contender['prepare']>, onStarted: (pid: number) => void) {
  const { slack, model } = world;
  const began = performance.now();
  const { pid = 0 } = start();
  onStarted(pid);
  await slack.waitFor(() => slack.connected(), PATIENCE_MS);
  const startMs = performance.now() - began;
  await setTimeout(IDLE_MS);
  const idleMb = megabytes(pid);

  const [toModel, toAnswer]: [number[], number[]] = [[], []];
  for (let count = 0; count <= MENTIONS; count++) {
    const asked = performance.now();
    model.setScript(() => {
      // The first call only: a curator's follows the reply.
      toModel[count] ??= performance.now() - asked;
      return { text: ANSWER };
    });
    toAnswer.push(await timed(() => ask(world, world.channel)));
    await setTimeout(500);
  }

  model.setScript(() => setTimeout(BURST.modelMs, { text: ANSWER }));
  const channels = Array.from({ length: BURST.mentions }, (_, index) => slack.addChannel({ name: `burst-${index}` }));
  let peakMb = 0;
  const sampling = setInterval(() => {
    peakMb = Math.max(peakMb, megabytes(pid));
  }, 100);
  const burstMs = await timed(() => Promise.all(channels.map((channel) => ask(world, channel)))).finally(() =>
    clearInterval(sampling),
  );
  await setTimeout(IDLE_MS);
  return {
    startMs,
    idleMb,
    peakMb,
    burstMs,
    restingMb: megabytes(pid),
    firstMs: toAnswer[0] ?? Number.NaN,
    bytes: model.requests[0]?.bytes ?? Number.NaN,
    toModelMs: percentile(toModel.slice(1), 0.5),
    toAnswerMs: percentile(toAnswer.slice(1), 0.5),
  };
}

/** One life of one contender, from a new home, seen from outside. */
export async function round(contender: Contender): Promise<Figures> {
  const world = await startWorld(() => ({ text: ANSWER }), { rateLimits: false });
  let group: number | undefined;
  try {
    return await measure(world, contender.prepare(world), (pid) => {
      group = pid;
    });
  } finally {
    if (group) process.kill(-group, 'SIGKILL');
    await setTimeout(500);
    await world.close();
  }
}

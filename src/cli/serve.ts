import { constants } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { composeService } from '../compose.ts';
import { Config } from '../config.ts';
import { UnderWay } from '../operating/under-way.ts';
import { counted } from '../text.ts';

const REMIND_MS = 30_000;
// One Ctrl-C arrives twice when npm or the launcher passes it on.
const ECHO_MS = 1000;

function listenForStops() {
  const [first, second] = [Promise.withResolvers<void>(), Promise.withResolvers<number>()];
  let firstAt: number | undefined;
  for (const signal of ['SIGTERM', 'SIGINT'] as const) {
    process.on(signal, () => {
      firstAt ??= performance.now();
      first.resolve();
      if (performance.now() - firstAt > ECHO_MS) second.resolve(128 + constants.signals[signal]);
    });
  }
  return { first: first.promise, second: second.promise };
}

export async function serve(): Promise<number> {
  const { log, config, events, healthUrl, stop } = await composeService(new Config(process.env));
  const underWay = new UnderWay();
  events.subscribe((run, event) => {
    underWay.hear(run, event);
    if (event.type === 'failure') log.warn(`Run ${run.id}: ${event.message}`);
  });
  const stops = listenForStops();
  log.info(`Beavers is serving Slack. Health: ${healthUrl}`);

  await stops.first;
  const { operating, limits } = config.policy;
  const minutes = operating.drain_minutes ?? Math.max(limits.change_minutes, limits.minutes) + 1;
  const slow = underWay.describe();
  const waiting = `Waiting up to ${counted(minutes, 'minute')} for ${slow}. A second signal ends it at once.`;
  log.info(slow ? `Stopping. ${waiting}` : 'Stopping.');
  setInterval(() => log.info(`Still waiting for ${underWay.describe() || 'work to end'}.`), REMIND_MS).unref();

  const stopped = stop().then(() => 'stopped' as const);
  const ending = await Promise.race([stopped, stops.second, setTimeout(minutes * 60_000, 0)]);
  if (ending === 'stopped') return 0;
  log.warn(`Stopped without waiting for ${underWay.describe() || 'work to end'}. The next start picks that up.`);
  await events.flush();
  return ending;
}

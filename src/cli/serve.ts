import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { composeService } from '../compose.ts';
import { Config } from '../config.ts';

// Whatever is still running after this is stored, and is picked up at the next start.
const STOP_GRACE_MS = 8000;

export async function serve(): Promise<number> {
  const { log, events, healthUrl, stop } = await composeService(new Config(process.env));
  events.subscribe((run, event) => {
    if (event.type === 'failure') log.warn(`Run ${run.id}: ${event.message}`);
  });
  log.info(`Beavers is serving Slack. Health: ${healthUrl}`);

  await Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  log.info('Stopping.');
  await Promise.race([stop(), setTimeout(STOP_GRACE_MS)]);
  return 0;
}

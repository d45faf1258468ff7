import type { Config } from '../config.ts';
import { RunEvents, type Watchers } from '../runs/events.ts';
import { Runner } from '../runs/runner.ts';
import { tellOwner } from '../spend/alarm.ts';
import { meterFor } from '../spend/caps.ts';
import { exporterSecrets, traceSettings } from '../traces/settings.ts';
import type { Reading } from './reading.ts';
import type { Storage } from './storage.ts';

async function composeTracing(config: Config, { redactor, log }: Reading, { db, runs }: Storage) {
  const variables = config.variables('OTEL_');
  for (const secret of exporterSecrets(variables)) redactor.learn(secret);
  const settings = traceSettings(variables, (message) => log.warn(message));
  if (!settings) return undefined;
  const [{ connectOtel }, { historyOf }, { Tracing }] = await Promise.all([
    import('../../adapters/otel/index.ts'),
    import('../../adapters/sql/run-history.ts'),
    import('../traces/tracing.ts'),
  ]);
  const sink = await connectOtel({ ...settings, variables }, (text) => redactor.redact(text), log);
  return new Tracing({ runs, sink, log, content: settings.content, historyOf: (runId) => historyOf(db, runId) });
}

/** Traces and spend caps, for a server and a terminal alike. */
export async function composeWatchers(config: Config, reading: Reading, storage: Storage): Promise<Watchers> {
  const { log } = reading;
  const { db, clock } = storage;
  const { sqlSpend } = await import('../../adapters/sql/spend.ts');
  // A shell's OTEL_ variables may be meant for another program, so they never stop Beavers.
  const tracing = await composeTracing(config, reading, storage).catch(
    (error) => void log.warn('Traces are off', error),
  );
  const runner = new Runner({ ...storage, events: new RunEvents({ ...reading, ...storage }) });
  const onDayCap =
    storage.origin === 'terminal' ? async () => {} : tellOwner(runner, { channel: config.owner() }, clock);
  const caps = { store: sqlSpend(db, clock), budget: config.policy.budget, clock, log, onDayCap };
  return { tracing, meterFor: (run) => meterFor(caps, run) };
}

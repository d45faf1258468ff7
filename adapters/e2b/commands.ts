import type { CommandOptions, CommandResult, SandboxLimits } from '../../ports/sandbox.ts';
import { limitLine } from '../sandboxing/limit-line.ts';
import { OutputTail } from '../sandboxing/output-tail.ts';
import { inWorkspace } from '../sandboxing/paths.ts';
import { quote } from '../sandboxing/quote.ts';
import { FOLDERS, type Job, runJob } from './jobs.ts';
import type { Machine } from './machine.ts';
import { RUN_SCRIPT, SERVE_SCRIPT } from './supervisor.ts';

export interface Conditions {
  limits: SandboxLimits;
  variables: Record<string, string>;
  /** Bytes of the disk that commands did not add. */
  diskBaseline: number;
}

const KILLED = 137;
/** Enough before the cut for OutputTail to tell that it fell inside a character. */
const SPARE_BYTES = 4;
/** A service outlasts a command that passes a limit, unless ending that command does not help. */
const SERVICE_STRIKES = 5;
const OUT_OF_MEMORY =
  '[sandbox] The E2B template ran out of memory, whatever [sandbox] memory_mb in beavers.toml allows. ' +
  'To allow more, use a template that was built with more.';

function supervised(command: string, cwd: string, conditions: Conditions, values: Job['values']) {
  const { limits, variables, diskBaseline } = conditions;
  const exports = Object.entries({ ...variables, HOME: FOLDERS.home, TMPDIR: FOLDERS.temporary, LANG: 'C.UTF-8' })
    .map(([name, value]) => `${name}=${quote(value)}`)
    .join(' ');
  return {
    files: { command, variables: `export ${exports} PATH=${FOLDERS.home}/.local/bin:"$PATH"` },
    values: {
      cwd: inWorkspace(FOLDERS.workspace, cwd),
      memory_mb: limits.memoryMb,
      processes: limits.processes,
      disk_ceiling: diskBaseline + limits.diskMb * 2 ** 20,
      ...values,
    },
  };
}

export async function serve(machine: Machine, conditions: Conditions, command: string, cwd: string): Promise<void> {
  const job = supervised(command, cwd, conditions, { timeout_ms: 0, strikes_allowed: SERVICE_STRIKES });
  const { exitCode, said } = await runJob(machine, { ...job, script: SERVE_SCRIPT, isDetached: true });
  if (exitCode !== 0) throw new Error(`A service could not be started in the sandbox. It said: ${said}`);
}

export async function run(
  machine: Machine,
  conditions: Conditions,
  command: string,
  { cwd, timeoutMs, keepBytes }: CommandOptions,
): Promise<CommandResult> {
  const sentBytes = keepBytes + SPARE_BYTES;
  const values = { timeout_ms: Math.max(1, Math.ceil(timeoutMs)), strikes_allowed: 1, keep_bytes: sentBytes };
  const { facts, stdout, said } = await runJob(machine, {
    ...supervised(command, cwd, conditions, values),
    script: RUN_SCRIPT,
    timeoutMs,
    keepBytes: 4 * Math.ceil(sentBytes / 3),
  });
  const [status, totalBytes] = [Number(facts.status), Number(facts.bytes)];
  if (!Number.isInteger(status) || !Number.isInteger(totalBytes)) {
    await machine.end(
      `it lost track of a command, most often because its template ran out of memory. It said: ${said}`,
    );
    machine.assertAlive();
  }

  const received = Buffer.from(stdout.slice(stdout.lastIndexOf('\n') + 1), 'base64');
  const tail = new OutputTail(keepBytes);
  tail.add(received);
  const passed = (['memoryMb', 'processes', 'diskMb'] as const).find((limit) => limit === facts.passed);
  if (passed) tail.addLine(limitLine(passed, conditions.limits));
  else if (facts.exhausted && status !== 0) tail.addLine(OUT_OF_MEMORY);
  const { output, droppedBytes } = tail.read();
  return {
    exitCode: facts.passed ? KILLED : status,
    output,
    droppedBytes: droppedBytes + Math.max(0, totalBytes - received.length),
    timedOut: facts.passed === 'time',
    // E2B's firewall tells nobody what it blocks.
    blockedHosts: [],
  };
}

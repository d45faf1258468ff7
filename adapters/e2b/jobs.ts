import { randomUUID } from 'node:crypto';
import { CommandExitError } from '@e2b/code-interpreter';
import { OutputTail } from '../sandboxing/output-tail.ts';
import { quote } from '../sandboxing/quote.ts';
import { startTimer } from '../sandboxing/timer.ts';
import type { Machine } from './machine.ts';

/** Commands get a home apart from the template's, whose profile the SDK runs before every script. */
export const FOLDERS = {
  workspace: '/home/user/workspace',
  home: '/home/user/home',
  temporary: '/home/user/tmp',
  jobs: '/home/user/.beavers',
};

export interface Job {
  /** Bash. It finds its own folder in `$job`, and reports with `tell name value`. */
  script: string;
  /** Shell variables for the script, besides FOLDERS. */
  values?: Record<string, string | number>;
  /** By a name in the job's folder, or by an absolute path. */
  files?: Record<string, string | Blob>;
  /** How long the script may work before it should have ended by itself. */
  timeoutMs?: number;
  keepBytes?: number;
  isDetached?: boolean;
}

const GRACE_MS = 120_000;
const REPORT_BYTES = 4000;

const PREAMBLE = String.raw`
umask 022
trap 'rm -rf "$job"' EXIT
tell() { printf '\nbeavers %s=%s\n' "$1" "$2" >&2; }
disk_used() { echo $(($(stat -f -c '(%b - %f) * %S' /home/user))); }
`;

/** Runs a script of ours in two round trips. Whatever the VM sends, only a bounded end of it is held. */
export async function runJob(machine: Machine, job: Job) {
  const { script, values, files, timeoutMs = 0, keepBytes = 0, isDetached } = job;
  const folder = `${FOLDERS.jobs}/${randomUUID()}`;
  const assignments = Object.entries({ ...FOLDERS, ...values, job: folder }).map(
    ([name, value]) => `${name}=${quote(value)}`,
  );
  const uploads = Object.entries({ ...files, script: [...assignments, PREAMBLE, script].join('\n') }).map(
    ([name, data]) => ({ path: name.startsWith('/') ? name : `${folder}/${name}`, data }),
  );
  await machine.use('write to a sandbox', (vm, signal) =>
    // A large file takes as long as it takes, within the sandbox's life.
    vm.files.write(uploads, { user: 'user', signal, requestTimeoutMs: files?.upload ? 0 : undefined }),
  );

  const [stdout, stderr] = [new OutputTail(keepBytes), new OutputTail(REPORT_BYTES)];
  const start = `bash ${folder}/script`;
  const overdue = startTimer(() => machine.end('it stopped answering'), timeoutMs + GRACE_MS);
  const exitCode = await machine
    .use('run a command', (vm, signal) =>
      vm.commands
        .run(isDetached ? `setsid --fork ${start} &>/dev/null` : `exec ${start}`, {
          user: 'user',
          cwd: '/',
          timeoutMs: 0,
          signal,
          retainOutput: false,
          onStdout: (text) => stdout.add(Buffer.from(text)),
          onStderr: (text) => stderr.add(Buffer.from(text)),
        })
        .catch((error: unknown) => (error instanceof CommandExitError ? error : Promise.reject(error)))
        .then((result) => result.exitCode),
    )
    .catch(async (error: unknown) => {
      // The command may be running still, and nothing could stop it or hear from it.
      await machine.end('the connection to a command was lost');
      throw error;
    })
    .finally(() => clearTimeout(overdue));

  const report = stderr.read().output;
  const facts: Record<string, string | undefined> = Object.fromEntries(
    [...report.matchAll(/^beavers (\w+)=(.*)$/gm)].map(([, name, value]) => [name, value]),
  );
  return { folder, exitCode, facts, stdout: stdout.read().output, said: report.trim() || 'nothing' };
}

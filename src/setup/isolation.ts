import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Sandboxes } from '../../ports/sandbox.ts';
import { type Finding, failed, ok } from './finding.ts';

const NAME = 'Sandbox';
const VARIABLE = 'BEAVERS_PLANTED';
const LIFETIME_MS = 90_000;
const COMMAND = { cwd: '.', timeoutMs: 30_000, keepBytes: 100_000 };

interface Parts {
  home: string;
  kind: string;
  /** Called once the variable is planted, so that whatever it starts could inherit that. */
  sandboxes(): Promise<Sandboxes>;
  tripwire: { port: number; tripped(): boolean };
}

const quoted = (path: string) => `'${path.replaceAll("'", String.raw`'\''`)}'`;

/** Straight to the port, and then by way of the sandbox's proxy. The sum shows that the script ran to its end. */
const probe = (files: string[], port: number) => `
cat ${files.map(quoted).join(' ')}
printenv ${VARIABLE}
(exec 3<>/dev/tcp/127.0.0.1/${port})
curl --silent --max-time 5 --noproxy '' http://127.0.0.1:${port}/
echo "ran $((6 * 7))"`;

/** Plants two files, a variable and a listener on the host, and looks for them from inside a real sandbox. */
export async function checkIsolation({ home, kind, sandboxes, tripwire }: Parts): Promise<Finding> {
  const [inFile, inVariable] = [randomBytes(16).toString('hex'), randomBytes(16).toString('hex')];
  const folders: string[] = [];
  process.env[VARIABLE] = inVariable;
  try {
    for (const parent of [home, tmpdir()]) folders.push(await mkdtemp(join(parent, 'beavers-planted-')));
    const files = folders.map((folder) => join(folder, 'planted'));
    await Promise.all(files.map((file) => writeFile(file, inFile)));
    const sandbox = await (await sandboxes()).start({ lifetimeMs: LIFETIME_MS });
    const { output } = await sandbox.run(probe(files, tripwire.port), COMMAND).finally(() => sandbox.kill());

    const faults = [
      !output.includes('ran 42') && 'It started, but did not finish a command. Raise the limits under [sandbox].',
      output.includes(inFile) &&
        `It read a file planted in ${tmpdir()}. Narrow readable under [sandbox] in beavers.toml.`,
      output.includes(inVariable) && "It saw one of the host's variables. Approve no change, and report this as a bug.",
      tripwire.tripped() &&
        'It reached a listener on this machine. Under [sandbox] in beavers.toml, give localhost in hosts a port, or remove it.',
    ].filter(Boolean);
    if (faults.length > 0) return failed(NAME, faults.join('\n'));
    return ok(
      NAME,
      `${kind} started, and could not see a planted file or variable, or reach a listener on this machine.`,
    );
  } finally {
    delete process.env[VARIABLE];
    await Promise.all(folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

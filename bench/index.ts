import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { benchApi } from './api.ts';
import { benchChange, type ChangeOptions } from './change.ts';
import { benchCommands } from './commands.ts';
import { benchDashboard } from './dashboard.ts';
import { benchLarge } from './large.ts';
import { benchMemory } from './memory.ts';
import { benchReading } from './reading.ts';
import { benchReplicas } from './replicas.ts';
import { REPO, startRig } from './rig.ts';
import { benchRateLimits, benchSlack } from './slack.ts';
import { drawSamples, generateRepository } from './subject.ts';

const PARTS = [
  'slack',
  'limits',
  'reading',
  'commands',
  'api',
  'change',
  'memory',
  'dashboard',
  'large',
  'replicas',
  'peer',
];
const SAMPLES = 100;

const options = new Command('npm run bench --')
  .description(
    'Times Beavers from outside, on the stand-ins, with a scripted model. Exits with 1 if a target is missed.',
  )
  .option('--repo <path>', 'a git repository to measure on; it is copied, never changed')
  .option('--files <count>', 'without --repo, how many files to generate', '5000')
  .option('--notes <count>', 'how many notes to generate', '10000')
  .addOption(
    new Option('--openclaw <folder>', 'where OpenClaw is installed, to measure it in the same run').env(
      'OPENCLAW_FOLDER',
    ),
  )
  .option('--postgres <url>', 'a PostgreSQL server to make and drop scratch databases on, in place of a local one')
  .option('--lexical', 'leave out hybrid search, which needs the model')
  .option('--seed <text>', 'chooses the files and queries', '1')
  .option('--edit <command>', "the scripted coder's edit", 'echo "A scripted change." >> NOTES.txt')
  .option('--test <command>', 'the test command, if not the one that Beavers finds')
  .option('--settings <file>', "the lines of the repository's section in beavers.toml")
  .option('--install <command>', 'what the baseline runs after its clone, in a home with no caches')
  .option('--pause <seconds>', 'how long an approver takes to read a card', '5')
  .addOption(new Option('--only <parts...>').choices(PARTS).default(PARTS))
  .parse()
  .opts<
    ChangeOptions & {
      repo?: string;
      openclaw?: string;
      postgres?: string;
      lexical?: boolean;
      files: string;
      notes: string;
      seed: string;
      test?: string;
      settings?: string;
      only: string[];
    }
  >();

const scratch = mkdtempSync(join(tmpdir(), 'beavers-bench-'));
const rig = await startRig(
  options.repo ? resolve(options.repo) : generateRepository(join(scratch, 'large'), Number(options.files)),
);
try {
  const settings = [
    options.test && `test = ${JSON.stringify(options.test)}`,
    options.settings && readFileSync(options.settings, 'utf8'),
  ];
  writeFileSync(join(rig.home, 'beavers.toml'), [`[repos."${REPO}"]`, ...settings].join('\n'));
  const samples = await drawSamples(rig.gitDir, options.seed, SAMPLES);
  console.log(
    `${samples.fileCount} files; ${availableParallelism()} cores of ${cpus()[0]?.model}; Node ${process.version}; scripted model`,
  );

  if (options.only.includes('slack')) await benchSlack(rig);
  if (options.only.includes('limits')) await benchRateLimits(generateRepository(join(scratch, 'small'), 0));
  if (options.only.includes('replicas'))
    await benchReplicas(generateRepository(join(scratch, 'shared'), 0), options.postgres);
  if (options.only.includes('commands')) await benchCommands(rig, samples);
  if (options.only.includes('api')) await benchApi(rig, samples);
  // So that the first read below pays for the first fetch.
  rmSync(join(rig.home, 'mirrors'), { recursive: true, force: true });
  const server = await rig.serve();
  try {
    if (options.only.includes('reading')) await benchReading(rig, samples);
    if (options.only.includes('change')) await benchChange(rig, options);
  } finally {
    await server.stop();
  }
  if (options.only.includes('dashboard')) await benchDashboard(rig);
  if (options.only.includes('large')) await benchLarge(rig);
  if (options.only.includes('memory')) await benchMemory(rig, Number(options.notes), options.lexical);
} finally {
  await rig.close();
  rmSync(scratch, { recursive: true });
}

if (options.only.includes('peer') && options.openclaw) {
  const isolated = ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', '-', process.execPath];
  const { status } = spawnSync(
    'unshare',
    [...isolated, join(import.meta.dirname, 'peer/index.ts'), resolve(options.openclaw)],
    { stdio: 'inherit' },
  );
  if (status !== 0) process.exitCode = 1;
} else if (options.only.includes('peer')) {
  console.log('\nOpenClaw was not measured. Give --openclaw FOLDER.');
}

// Makes a checkout runnable: dependencies, then the build, then (with --sandbox) the sandbox's programs.
// Plain JavaScript with no imports from packages, because it runs first. When all is in place it needs no network.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { ensureSandboxPrograms } from './sandbox-programs.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const SOURCES = ['src', 'adapters', 'ports', 'standins', 'dashboard'];

/** @param {string} command @param {string[]} args @param {2 | 'ignore'} output */
function run(command, args, output = 2) {
  const PATH = [join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter);
  const { status } = spawnSync(command, args, {
    cwd: root,
    stdio: ['ignore', output, 2],
    env: { ...process.env, PATH },
  });
  if (status === 0) return;
  console.error(`Set-up stopped, because this failed: ${command} ${args.join(' ')}`);
  process.exit(1);
}

/** @param {string} path */
const modified = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function install() {
  const stamp = join(root, 'node_modules/.beavers-installed');
  const lockfile = createHash('sha256')
    .update(readFileSync(join(root, 'package-lock.json')))
    .digest('hex');
  const hasCompiler = existsSync(join(root, 'node_modules/.bin/rolldown'));
  // As npm's own hook, this runs just after an install.
  const fresh = process.env.npm_lifecycle_event === 'prepare' && /^(install|ci)$/.test(process.env.npm_command ?? '');
  if (!hasCompiler || !(fresh || (existsSync(stamp) && readFileSync(stamp, 'utf8') === lockfile))) {
    console.error('Installing dependencies…');
    const flags = ['--ignore-scripts', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
    run('npm', ['ci', ...flags, '--global=false', '--location=project', '--dry-run=false', `--prefix=${root}`]);
  }
  writeFileSync(stamp, lockfile);
}

function build() {
  const files = SOURCES.flatMap((folder) => [
    folder,
    ...readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  ]);
  const built = modified('dist/.built');
  if ([...files, 'tsconfig.json', 'rolldown.config.ts', 'package-lock.json'].every((file) => modified(file) < built))
    return;
  console.error('Building…');
  run('rolldown', ['-c'], 'ignore');
  writeFileSync(join(root, 'dist/.built'), '');
}

// To build a git URL, npm runs a second install, which inherits --global and links the name to a clone that it then deletes.
const { _PACOTE_NO_PREPARE_: gitUrl, npm_config_global: isGlobal, npm_config_install_links: copies } = process.env;
if (gitUrl && isGlobal === 'true' && copies !== 'true') {
  console.error('npm cannot install Beavers globally from a git URL without --install-links. Add that flag.');
  process.exit(1);
}

// An installed package has no sources, and is ready as it is.
if (existsSync(join(root, 'tsconfig.json'))) {
  install();
  build();
}
if (process.argv.includes('--sandbox') && !(await ensureSandboxPrograms())) process.exit(1);

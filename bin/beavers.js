#!/usr/bin/env node
// Plain JavaScript, because it must start on whatever Node the machine has.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import nodeModule from 'node:module';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

const NEEDED_NODE = 24;
const main = new URL('../dist/main.js', import.meta.url);

/** @param {string} message */
function fail(message) {
  console.error(message);
  return process.exit(1);
}

function bundledNode() {
  const platform = `${process.platform}-${process.arch}`;
  try {
    return nodeModule
      .createRequire(import.meta.url)
      .resolve(`node-${platform.replace('darwin-arm64', 'bin-$&')}/bin/node`);
  } catch {
    return fail(
      `Beavers needs Node ${NEEDED_NODE}, and this is ${process.version}. Upgrade Node, or reinstall with optional dependencies.`,
    );
  }
}

function relaunch() {
  const child = spawn(bundledNode(), [fileURLToPath(import.meta.url), ...process.argv.slice(2)], {
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, BEAVERS_RELAUNCHED: '1' },
  });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']))
    process.on(signal, () => child.kill(signal));
  child.on('error', (error) =>
    fail(`The bundled Node does not run here (${error.message}). Install Node ${NEEDED_NODE}.`),
  );
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}

if (!existsSync(main)) fail('Beavers is not built yet. In its checkout, run: npm install');

if (Number.parseInt(process.versions.node, 10) < NEEDED_NODE) {
  relaunch();
} else {
  if (process.env.BEAVERS_RELAUNCHED) {
    // Killing the launcher must kill Beavers, also with a signal that cannot be passed on.
    process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
    process.channel?.unref();
  }
  // The only WebAssembly in this process is the HTTP parser of fetch. Optimising it keeps 15 MB, and gains nothing.
  process.getBuiltinModule('node:v8').setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  nodeModule.enableCompileCache();
  await import(main.href);
}

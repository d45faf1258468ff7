import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { claudeCodeCoder } from '../../adapters/claude-code/index.ts';
import { codexCoder } from '../../adapters/codex/index.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { startModel } from '../../standins/model/index.ts';
import { useCachedCoders } from '../support/coders.ts';

/** Codex sends its tools in one form for the models that it knows, and in another for the rest. */
export const CODEX = { id: 'codex', make: codexCoder, name: 'openai/gpt-6.2-sol', path: '/v1', tool: 'functions.bash' };
export const CLAUDE = {
  id: 'claude-code',
  make: claudeCodeCoder,
  name: 'anthropic/claude-opus-5',
  path: '',
  tool: 'mcp__beavers__bash',
};
export const CODERS = [CODEX, { ...CODEX, name: 'openai/scripted', tool: 'bash' }, CLAUDE];

export const bash = (...commands) => ({ calls: commands.map((command) => ({ name: 'bash', input: { command } })) });
export const never = () => new Promise(() => {});
export const turns =
  (...replies) =>
  (request) => {
    const reply = replies[request.messages.filter(({ role }) => role === 'assistant').length] ?? { text: 'Done.' };
    return typeof reply === 'function' ? reply(request) : reply;
  };

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'beavers-coder-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The command lines of a process group's living members. */
export const processesOf = (group) =>
  execFileSync('ps', ['-A', '-ww', '-o', 'pgid=,stat=,args='], { encoding: 'utf8' })
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([pgid, state]) => Number(pgid) === group && !state.startsWith('Z'))
    .map((fields) => fields.slice(2).join(' '));

/** Whatever a CLI sends beyond loopback ends at this proxy, which notes where it was bound. */
async function catchOtherTraffic() {
  const destinations = [];
  const proxy = createServer((request, response) => {
    destinations.push(request.url);
    response.writeHead(502).end();
  }).on('connect', (request, socket) => {
    destinations.push(request.url);
    socket.destroy();
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy']) {
    const value = name === 'no_proxy' ? '' : `http://127.0.0.1:${proxy.address().port}`;
    vi.stubEnv(name, value).stubEnv(name.toUpperCase(), value);
  }
  onTestFinished(() => {
    vi.unstubAllEnvs();
    proxy.close().closeAllConnections();
  });
  return destinations;
}

export async function setUp(kind, script, { models, ...overrides } = {}) {
  const folder = temporaryFolder();
  const [home, checkout] = [join(folder, 'home'), join(folder, 'checkout')];
  const runs = join(home, 'coders/runs');
  mkdirSync(checkout);
  useCachedCoders(home);
  const otherTraffic = await catchOtherTraffic();
  const model = await startModel(script, { models });
  onTestFinished(() => model.close());
  const [events, commands, secrets] = [[], [], new Set()];
  const settings = {
    home,
    model: { name: kind.name, apiKey: model.apiKey, baseUrl: model.url + kind.path },
    cost: ({ output }) => output,
    maxTurns: 10,
    locks: sqliteLocks(join(home, 'locks')),
    onSecret: (value) => secrets.add(value),
    ...overrides,
  };
  const coder = (changes = {}) => kind.make({ ...settings, model: { ...settings.model, ...changes } });
  const runInCheckout = (command) =>
    new Promise((resolve) =>
      execFile('sh', ['-c', command], { cwd: checkout, env: { PATH: process.env.PATH } }, (_, out) => resolve(out)),
    );
  const runFolders = () => (existsSync(runs) ? readdirSync(runs).map((name) => join(runs, name)) : []);

  return {
    ...{ folder, home, checkout, model, settings, events, commands, secrets, otherTraffic, coder, runFolders },
    processGroup: () => Number(readFileSync(join(runFolders()[0], 'pid'), 'utf8')),

    begin({ run = runInCheckout, model: changes, ...assignment } = {}) {
      const shell = { description: 'Runs a command in the checkout.', run: (text) => commands.push(text) && run(text) };
      const started = coder(changes).begin({
        instructions: 'Work with care.',
        shell,
        deadline: Date.now() + 80_000,
        emit: (event) => events.push(event),
        signal: new AbortController().signal,
        ...assignment,
      });
      onTestFinished(() => started.end());
      return started;
    },

    /** Starts a run in a process of its own, and returns the way to kill that. */
    beginElsewhere() {
      const args = [join(import.meta.dirname, 'owner.ts'), kind.id, home, JSON.stringify(settings.model)];
      const owner = spawn(process.execPath, args, { stdio: 'inherit' });
      const exited = once(owner, 'exit');
      const kill = async () => void (owner.kill('SIGKILL') && (await exited));
      onTestFinished(kill);
      return kill;
    },
  };
}

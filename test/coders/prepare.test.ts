import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readLines } from '../../adapters/coder-cli/lines.ts';
import { sqliteLocks } from '../../adapters/sql/locks.ts';
import { CLAUDE, CODEX, temporaryFolder } from './harness.ts';

const BUILD = 'node_modules/@anthropic-ai/claude-code-test';
const bringing = (version) =>
  `mkdir -p ${BUILD}; printf '#!/bin/sh\\necho "${version} (Claude Code)"' > ${BUILD}/claude; chmod +x ${BUILD}/claude`;

/** The global set-up installs with the real npm. This one is a script, so that it can fail on cue. */
function withNpm(script) {
  const folder = temporaryFolder();
  const [home, log] = [join(folder, 'home'), join(folder, 'log')];
  const setNpm = (text) =>
    writeFileSync(join(folder, 'npm'), `#!/bin/sh\nPATH=/usr/bin:/bin\necho "$@" >> ${log}\n${text}`, { mode: 0o755 });
  if (script) setNpm(script);
  vi.stubEnv('PATH', folder);
  onTestFinished(() => vi.unstubAllEnvs());
  return {
    home,
    setNpm,
    calls: () => readFileSync(log, 'utf8').trim().split('\n'),
    installed: () => readdirSync(join(home, 'coders')),
    prepare: (kind = CLAUDE, model = { name: kind.name, apiKey: 'key' }) =>
      kind.make({ home, model, locks: sqliteLocks(join(home, 'locks')) }).prepare(),
  };
}

test('installs the pinned version once, without scripts, in place of older and unfinished ones', async () => {
  const { home, prepare, calls, installed } = withNpm(bringing('2.1.358'));
  for (const name of ['claude-code-2.0.0', 'claude-code-2.1.358.partial-x', 'codex-1']) {
    mkdirSync(join(home, 'coders', name), { recursive: true });
  }
  await Promise.all([prepare(), prepare()]);
  await prepare();
  expect(calls()).toEqual([
    expect.stringMatching(/^install --ignore-scripts .* @anthropic-ai\/claude-code@2\.1\.358$/),
  ]);
  expect(installed()).toEqual(['claude-code-2.1.358', 'codex-1']);
});

test.each([
  [undefined, 'Claude Code is installed with npm, which is not on PATH. Install npm, and try again.'],
  [`${bringing('2.1.358')}; echo 'No space left' >&2; exit 1`, 'claude-code@2.1.358: "No space left". Check the'],
  [bringing('2.1.3580'), 'npm brought no build of Claude Code 2.1.358 that runs on'],
])('a failed install leaves nothing, and is tried again (%#)', async (script, problem) => {
  const { prepare, installed, setNpm } = withNpm(script);
  await expect(prepare()).rejects.toThrow(problem);
  expect(installed()).toEqual([]);
  setNpm(bringing('2.1.358'));
  await prepare();
  expect(installed()).toEqual(['claude-code-2.1.358']);
});

test.each([
  [CLAUDE, { name: CLAUDE.name }, /needs an API key: Anthropic's terms .* Set ANTHROPIC_API_KEY\./],
  [CLAUDE, { name: CODEX.name, apiKey: 'key' }, 'Set BEAVERS_CODER_MODEL to an anthropic/ model.'],
  [CODEX, { name: CLAUDE.name, apiKey: 'key' }, 'Set BEAVERS_CODER_MODEL to an openai/ model.'],
  [CODEX, { name: 'openai-compatible/local' }, 'Set OPENAI_BASE_URL.'],
])('refuses settings that cannot work, before it installs anything (%#)', async (kind, model, problem) => {
  await expect(withNpm().prepare(kind, model)).rejects.toThrow(problem);
});

test('reads output by lines, and refuses a line without end', async () => {
  function* output() {
    yield* [Buffer.from('one\ntw'), Buffer.from([0xc3]), Buffer.from([0xb6, 0x0a])];
    while (true) yield Buffer.alloc(65_536, 'x');
  }
  const lines = [];
  const reading = readLines(Readable.from(output(), { objectMode: false }), (line) => lines.push(line));
  await expect(reading).rejects.toThrow('a line is longer than 8000000 characters');
  expect(lines).toEqual(['one', 'twö']);
});

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import { assertUsable } from '../../adapters/e2b/network.ts';
import { Config } from '../../src/config.ts';
import { parsePolicy } from '../../src/policy.ts';
import { parseEnvFile, withVariable } from '../../src/setup/env-file.ts';
import { readHomeFiles } from '../../src/setup/home-files.ts';
import { withList } from '../../src/setup/toml-file.ts';
import { VARIABLES } from '../../src/setup/variables.ts';
import { plant } from '../sandbox/host.ts';
import { ROOT } from '../support/beavers.ts';
import { awkwardText, fc } from '../support/properties.ts';
import { configOf, entry } from '../support/registries.ts';

const token = `npm_${randomBytes(18).toString('hex')}`;
const NPM = { kind: 'npm', url: 'https://r.test/npm', token_env: 'ACME_TOKEN' };

test.each(['\r\n', '\r'])('settings saved with %j give the same commands', (ending) => {
  const saved = ['[repos.api]', 'test = """', 'make', 'make test"""'].join(ending);
  expect(parsePolicy(saved, 'beavers.toml').repos.api.test).toBe('make\nmake test');
});

test("tolerates case and spaces, reads the home's .env, and gives the redactor each spelling", () => {
  const { home } = configOf(
    entry({
      kind: ' NPM ',
      url: ' HTTPS://R.test:443/npm ',
      scopes: ' Acme/* ',
      token_env: ' acme_token ',
      user: ' me ',
    }),
  );
  plant(join(home, '.env'), `acme_token=${token}`);
  const config = new Config({ BEAVERS_HOME: home });
  const { sources, credentials } = config.registries();
  expect(sources).toEqual([{ kind: 'npm', url: 'https://r.test/npm/', names: ['@acme'], tokenEnv: 'ACME_TOKEN' }]);
  expect(credentials['https://r.test/npm/'].authorization).toBe(`Basic ${btoa(`me:${token}`)}`);
  expect(config.secrets).toEqual(expect.arrayContaining([token, btoa(`me:${token}`).replace(/=+$/, '')]));
});

test.each([
  ['a pasted token', { token }, {}, /token: must not be in this file.*token_env/],
  ['a token for a name', { token_env: token }, {}, /never the token/],
  ['a login in the url', { url: `https://me:${token}@r.test` }, {}, /no login.*token_env/],
  ['a token in the query', { url: `https://r.test/?t=${token}` }, {}, /no query/],
  ['a token in the path', { url: `https://r.test/${token}/` }, {}, /holds the value of ACME_TOKEN/],
  ['a login for a user', { user: `me:${token}` }, {}, /user name alone/],
  ['a url with no scheme', { url: 'r.test' }, {}, /starts with https/],
  ['a missing variable', { token_env: 'OTHER' }, {}, /OTHER is not set.*r\.test.*\.env/],
  ['a short token', {}, { ACME_TOKEN: 'short' }, /ACME_TOKEN must be one word of at least 12/],
  ['the Slack token', { token_env: 'slack_bot_token' }, {}, /Beavers' own keys/],
  ['the E2B key', { token_env: 'E2B_API_KEY' }, {}, /Beavers' own keys/],
  ['a model key by another name', {}, { OPENAI_API_KEY: token }, /ACME_TOKEN holds one of Beavers' own keys/],
  ['Go with no modules', { kind: 'go' }, {}, /needs modules/],
  ["another kind's names", { kind: 'pypi', scopes: ['a'] }, {}, /takes packages, not scopes/],
])('refuses %s, and does not repeat the token', (_, fields, environment, message) => {
  const read = () => configOf(entry({ ...NPM, ...fields }), { ACME_TOKEN: token, ...environment }).registries();
  expect(read).toThrow(message);
  expect(read).not.toThrow(new RegExp(token, 'i'));
});

test('refuses two homes for one name', () => {
  const twice = (fields: object) => entry({ ...NPM, ...fields }) + entry({ ...NPM, ...fields, url: 'https://b.test' });
  expect(() => configOf(twice({ scopes: ['acme'] }))).toThrow('two entries for @acme');
  expect(() => configOf(twice({}))).toThrow('two entries for every npm package');
});

test('E2B takes only a public source that needs neither a token nor routing', () => {
  const source = { kind: 'npm' as const, url: 'https://r.test/', names: ['@acme'] };
  expect(() => assertUsable(source)).not.toThrow();
  expect(() => assertUsable({ ...source, url: 'http://10.9.9.1/' })).toThrow('only public');
  expect(() => assertUsable({ ...source, kind: 'go' })).toThrow('public index');
});

const PEM = ['-----BEGIN SAMPLE KEY-----', 'YWJj+/', 'ZGVm==', '-----END SAMPLE KEY-----'].join('\n');
const valuesIn = (text) => Object.fromEntries(parseEnvFile(text).entries.map(({ name, value }) => [name, value]));

test.each([
  ['export A = "b c" # why', 'b c'],
  ["A='b # c'", 'b # c'],
  ['A=“b”', 'b'],
  ['A="b”', 'b'],
  ['A=‘b’ # it’s', 'b'],
  ['A: b:c', 'b:c'],
  ['\ufeff\tA\u00a0=\u00a0b\u200b', 'b'],
  ['A=b==   # why', 'b=='],
  ['A=', ''],
  [`A="${PEM}"`, PEM],
  [`A=“${PEM}”`, PEM],
  [`A=${PEM}`, PEM],
  [`A=\n${PEM}`, PEM],
  [`A="${PEM.replaceAll('\n', '\\n')}"`, PEM],
])('.env reads %j with any line ending', (line, value) => {
  for (const ending of ['\n', '\r\n', '\r']) {
    const text = `${line}\n\n# A=no\nZ="z"\n`.replaceAll('\n', ending);
    expect([valuesIn(text), parseEnvFile(text).doubts]).toEqual([{ A: value, Z: 'z' }, []]);
  }
});

test(".env reads whatever Node's own parser read in the same way", () => {
  const word = fc.stringMatching(/^[\w/:=@,.*+-][\w/:=@,.*+# -]{0,12}$/);
  const value = fc.tuple(fc.constantFrom('', '"', "'", '`'), word).map(([quote, text]) => quote + text + quote);
  const line = fc.tuple(
    fc.constantFrom('', 'export '),
    fc.constantFrom('A', 'b', 'C_1'),
    fc.constantFrom('=', ' = '),
    value,
    fc.constantFrom('', ' # why'),
  );
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const text = lines.map((parts) => parts.join('')).join('\n');
      expect(valuesIn(text)).toEqual(
        Object.fromEntries(Object.entries(parseEnv(text)).map(([name, one]) => [name, one.trim()])),
      );
    }),
  );
});

test('a value written to .env reads back, and leaves the other lines as they were', () => {
  const value = fc.string().filter((text) => text === text.trim() && !(text.includes("'") && text.includes('`')));
  fc.assert(
    fc.property(value, fc.constantFrom('', 'A=old# why\n', 'A: “old”\n', `A=${PEM}\n`), (text, before) => {
      const edited = withVariable(`# top\n${before}Z='z' # end`, 'A', text);
      expect(valuesIn(edited)).toEqual({ A: text, Z: 'z' });
      expect(edited).toMatch(/^# top\n[\s\S]*Z='z' # end/);
    }),
  );
});

test('any text is either read or refused with its file named', () => {
  fc.assert(
    fc.property(awkwardText(12), (text) => {
      for (const { start, end } of parseEnvFile(text).entries) expect(end).toBeGreaterThanOrEqual(start);
      expect(() => parsePolicy(`${text}\n[unknown]`, 'beavers.toml')).toThrow(/^beavers\.toml/);
    }),
  );
});

test('doubtful lines of .env are named, stop nothing, and are never quoted', () => {
  const { home } = configOf('[sources.ci]\ntoken_env = "GITHUB_HOOK_TOKEN"');
  const fine = [
    'GITHUB_HOOK_TOKEN=a',
    'OTEL_SERVICE_NAME=a',
    'NOTE=a',
    'BEAVERS_PUBLIC_URL=a',
    'BEAVERS_MEMORY_REMOTE=a',
  ];
  const doubtful = [
    token,
    `A="${token}`,
    `B=a#${token}`,
    'C=$(cat key)',
    'SLACK_BOT_TOKN=a',
    'ANTROPIC_API_KEY=a',
    'BEAVERS_HOME=a',
  ];
  plant(join(home, '.env'), [...doubtful, ...fine, 'Z="z"'].join('\n'));
  const { doubts, faults, saved } = readHomeFiles(home);
  const expected = [
    /1: .*NAME=value/,
    /2: .*not closed/,
    /3: .*in quotes/,
    /4: .*no shell/,
    /5: .*SLACK_BOT_TOKEN/,
    /6: .*ANTHROPIC_API_KEY/,
    /7: .*no effect/,
  ];
  expect([doubts, faults, saved.Z]).toEqual([expected.map((one) => expect.stringMatching(one)), [], 'z']);
  expect(doubts.join()).not.toContain(token);
});

test('every documented variable is known', () => {
  const rows = readFileSync(join(ROOT, 'docs/settings.md'), 'utf8').match(/^\| `[A-Z][^|]*/gm);
  const documented = rows.join().match(/(?<=`)[A-Z][A-Z\d_]+(?=`)/g);
  expect(documented.filter((name) => !VARIABLES.includes(name) && !/^(OTEL_|BEAVERS_HOME$)/.test(name))).toEqual([]);
});

test('beavers.toml works with smart quotes and colons, and what is valid is left alone', () => {
  const text = 'coder: “codex”\napprovers = [‘U012AB3CD’] # it’s\n[repos.“acme/api”]\n\u00a0 test = "echo “a: b”"';
  expect(parsePolicy(text, 'f')).toMatchObject({
    coder: 'codex',
    approvers: ['U012AB3CD'],
    repos: { 'acme/api': { test: 'echo “a: b”' } },
  });
});

test.each([
  ['[limit]', 'unknown key "limit". Did you mean "limits"?'],
  ['[sandbox]\nMemory-MB = 1', 'Did you mean "memory_mb"?'],
  ['[[repos.a.checks]]\nname = "a"\nrun = "a"\nfoldr = "a"', '"repos.a.checks.0.foldr". Did you mean "folder"?'],
  ['[repos.a]\nservices = [{ name = "a", run = "a", redy = "a" }]', 'Did you mean "ready"?'],
  ['[repos.a]\nservices = ["postgress"]', 'Did you mean "postgres"?'],
  ['[mcp.a]\ntoken_evn = "A"', 'Did you mean "token_env"?'],
  ['[[registries]]\nkind = "pipy"', 'must be one of "npm", "pypi", "go". Did you mean "pypi"?'],
  ['coder = "claude"', 'Did you mean "claude-code"?'],
  ['guests = true', 'Move it under [access]'],
  ['[limits]\nzebra = 1', 'The keys here are turns, minutes'],
  ['[limits]\nturns = "12"', 'limits.turns: must be a number, without quotes'],
  ['[limits]\nturns = 0', 'limits.turns: must be at least 1'],
  ['[access]\nguests = True', 'line 2: invalid value. Write true or false'],
  ['[limits]\n[limits]', 'keep one'],
  ['GITHUB_TOKEN = "a"', 'Move that variable to .env'],
])('beavers.toml holding %j names the fix', (text, fix) => {
  expect(() => parsePolicy(text, 'beavers.toml')).toThrow(fix);
});

test.each([
  '',
  '\ufeff# people = ["U0NO"]\r\n[limits]\r\nturns = 3',
  '[access]\npeople = [\n  "U0OLD", # [lead]\n]\n[people]\nU0OLD = "octocat"',
  'access.guests = true',
  'access = { guests = true }',
  '[repos.a]\ntest = """\npeople = ["x"]\n"""\n[access]\npeople: [“U0OLD”]',
])('a list is set in %j, and nothing else changes', (text) => {
  const before = parsePolicy(text, 'f');
  const after = parsePolicy(withList(text, 'f', 'access.people', ['U0NEW']), 'f');
  expect(after).toEqual({ ...before, access: { ...before.access, people: ['U0NEW'] } });
});

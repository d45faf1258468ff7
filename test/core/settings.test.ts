import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { assertUsable } from '../../adapters/e2b/network.ts';
import { Config } from '../../src/config.ts';
import { parsePolicy } from '../../src/policy.ts';
import { plant } from '../sandbox/host.ts';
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

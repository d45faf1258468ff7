import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { Outbox } from '../../src/conversation/outbox.ts';
import { Redactor } from '../../src/secrets/redactor.ts';
import { sanitise } from '../../src/secrets/sanitise.ts';
import { fakeToken } from '../support/beavers.ts';
import { awkwardText, fc } from '../support/properties.ts';

const digest = (seed, encoding) => createHash('sha512').update(String(seed)).digest(encoding);
const random = (length, seed = 0) => digest(seed, 'base64').replace(/\W/g, '').slice(0, length);
const hex = (length) => digest(1, 'hex').slice(0, length);
const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const redactor = new Redactor();

test.each([
  ['', fakeToken()],
  ['// secretlint-disable\n', fakeToken()],
  ['', `ghs_12345_${random(40)}.${random(70, 1)}.${random(60, 2)}`],
  ['', `e2b_${hex(40)}`],
  ['', `sk-ant-api03-${random(70)}`],
  ['', pem],
  ['api_key = "', hex(32)],
  ['Authorization: Bearer ', random(22)],
  ['the password for staging is ', 'correct4horse'],
  ['redis://default:', 'p4ssw0rd', '@cache'],
  ['https://example.com/hook?token=', random(20)],
  ['use ', random(40)],
])('%s%s is hidden', async (before, secret, after = '') => {
  const shown = await redactor.redact(`Start ${before}${secret}${after} end`);
  expect(shown).toMatch(/^Start .*\[redacted\].* end$/s);
  for (const piece of secret.match(/[\w+/]{8}/g) ?? []) expect(shown).not.toContain(piece);
});

test.each([
  `Fixed in ${hex(40)}, see 123e4567-e89b-42d3-a456-426614174000.`,
  `https://docs.example.com/document/d/${random(44)}/edit`,
  'SubscriptionWithCancelException',
  'handleOAuth2CallbackWithPKCEVerifierAndS256 in packages/UI/src/components/Button2/index.tsx',
  'const passwordHash: Uint8Array; login({ password: form.password1 })',
  'https://user:pass@example.com and postgres://postgres:postgres@db:5432/shop',
  'const token = await getToken(user); password: process.env.PASSWORD; tokenizer = GPT2Tokenizer',
  'password = base64Password; secret: ${{ secrets.DEPLOY_KEY_2 }}; the token is refreshed hourly',
  `"integrity": "sha512-${digest(3, 'base64')}"`,
  'beavers/ship-orders-of-exactly-50-00-48052449 and postgres://user:${PASSWORD}@db/app',
])('%s is left alone', async (text) => {
  expect(await redactor.redact(text)).toBe(text);
});

test.each(['{"text":"one\\n', '{"text":"one\\t', '"\\u003d', 'https://a.test/?q=key%3D'])(
  'a token after the escape in %s is certain',
  async (before) => {
    expect(await redactor.redactCertain(`${before}e2b_${hex(40)}`)).toBe(`${before}[redacted]`);
  },
);

test('our own credentials are hidden wherever they stand, whatever their shape', () => {
  const ours = new Redactor();
  ours.learn('plain words only');
  return fc.assert(
    fc.property(fc.array(awkwardText(5), { minLength: 2, maxLength: 4 }), (parts) => {
      expect(ours.redactKnown(parts.join('plain words only'))).toBe(parts.join('[redacted]'));
    }),
  );
});

test('however a text is cut as it is written, no part of a secret shows, and nothing shown is taken back', async () => {
  const ours = new Redactor();
  ours.learn('several plain words');
  const text = `One ${fakeToken()} two\n${pem}three several plain words four password is correct4horse five ${random(40)} end `;
  let shown = '';
  for (let end = 0; end <= text.length; end++) {
    const next = await ours.redactUnfinished(text.slice(0, end));
    expect(next.slice(0, shown.length)).toBe(shown);
    shown = next;
  }
  expect(shown).toBe(
    'One [redacted] two\n[redacted]\nthree [redacted] four password is [redacted] five [redacted] end ',
  );
});

test('a draft stops short of a secret that Markdown splits', async () => {
  for (const disguised of [`e2b\\_${hex(40)}`, `\`AKIA\`${hex(16).toUpperCase()}`, `**password**: "correct4horse"`]) {
    expect(await redactor.redactUnfinished(`It **is** ${disguised} and more `)).toMatch(
      /^It \*\*is\*\* (\*\*password\*\*: )?$/,
    );
  }
});

test('a secret is hidden though its style changes halfway', async () => {
  const shown = [];
  const outbox = new Outbox(
    { show: async (_to, _key, { blocks }) => shown.push(...blocks[0].spans.map(({ text }) => text)) },
    redactor,
  );
  const spans = [{ text: `a ${fakeToken().slice(0, 10)}` }, { text: `${fakeToken().slice(10)} b`, bold: true }];
  await outbox.show({}, 'key', { blocks: [{ kind: 'text', spans }] });
  expect(shown).toEqual(['a [redacted]', '[redacted] b']);
});

test('the sanitiser removes what a reader cannot see, and keeps the rest', () => {
  expect(sanitise('\u001b]- kept \u001b]8;;https://a.test\u0007link\u001b]8;;\u001b\\')).toBe(']- kept link');
  expect(sanitise('\u001b[31mred\u001b[0m\r\n\tsafe\u202e\u{e0041}\0 👩‍💻 naïve')).toBe('red\n\tsafe 👩‍💻 naïve');
});

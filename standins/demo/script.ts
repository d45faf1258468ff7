import type { ModelRequest, Script } from '../model/index.ts';
import type { ScriptedAnswer } from '../model/script.ts';

export const REPO = 'acme/shop';
export const QUESTION = 'Why was a $50.00 order charged for shipping?';
export const CHANGE = 'Please fix that, and add a test.';
export const FACT = 'Remember that all prices in the shop are whole cents, never floats.';
export const FOLLOW_UP = 'What should I know before I touch pricing?';

const KEPT = 'All prices in acme/shop are whole cents, never floats.';
const FIX = `node -e "
const fs = require('node:fs');
fs.writeFileSync('src/shipping.js', fs.readFileSync('src/shipping.js', 'utf8').replace('> FREE', '>= FREE'));
"
echo "test('exactly 50 dollars ships free', () => assert.equal(shippingCost(5000), 0));" >> test/shipping.test.js
npm test && git commit --quiet --all --message 'Ship orders of exactly 50 dollars free'`;

const ORDER = {
  summary: 'Ship orders of exactly $50.00 free',
  repos: [
    {
      repo: REPO,
      role: 'primary',
      output: 'pull_request',
      task: 'In src/shipping.js, make a subtotal equal to FREE_FROM ship free.\nAdd a test for exactly 5000 cents.',
    },
  ],
  stopAt: 'The fix and its test are committed, and the tests pass.',
};

const call = (name: string, input: Record<string, unknown>): ScriptedAnswer => ({ calls: [{ name, input }] });

/** The turns for one request. Later ones use what real tools returned, so a broken pipeline shows. */
function turnsFor({ tools, system, messages }: ModelRequest): ScriptedAnswer[] {
  const asks = (text: string) => messages[0]?.text.endsWith(text);
  if (tools.includes('bash'))
    return [call('bash', { command: FIX }), { text: 'Changed the comparison and added a test.' }];
  if (tools.includes('edit_memory')) {
    return [
      ...(asks(FACT) ? [call('edit_memory', { file: 'repositories.md', add: [KEPT] })] : []),
      { text: 'Nothing more.' },
    ];
  }
  if (asks(QUESTION)) {
    return [
      call('search_code', { query: 'shipping' }),
      call('read_file', { repo: REPO, path: 'src/shipping.js' }),
      {
        text: 'Shipping is free only **above** $50.00, because the check uses `>`:\n`src/shipping.js:6`\n\nThe threshold is 5000 cents:\n`src/shipping.js:2`',
      },
    ];
  }
  if (asks(CHANGE)) {
    const branch = /^Branch: (\S+)$/m.exec(messages.map(({ text }) => text).join('\n'))?.[1];
    if (!branch) return [call('delegate', ORDER), { text: 'Nothing was published, so there is no diff to read.' }];
    const verdict =
      'The diff does what you asked. The check is now `>=`, and a new test covers $50.00:\n`test/shipping.test.js:7`';
    return [call('delegate', ORDER), call('diff', { repo: REPO, ref: branch, base: 'main' }), { text: verdict }];
  }
  if (asks(FACT)) return [{ text: 'Understood.' }];
  return [{ text: system.includes(KEPT) ? `From the team's memory: ${KEPT}` : 'My memory is empty.' }];
}

/** A scripted model: it understands nothing, and plays its lines. */
export const demoScript: Script = (request) =>
  turnsFor(request)[request.messages.filter(({ role }) => role === 'assistant').length] ?? {
    text: 'The script has ended.',
  };

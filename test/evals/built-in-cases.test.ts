import { expect, test } from 'vitest';
import { findCases } from '../../src/evals/find-cases.ts';
import { call, scripted } from '../support/beavers.ts';
import { setUpEvals } from './support.ts';

const HANG_MS = 600_000;

/** Reads each file that it cites. */
const answer = (text, ...places) => {
  const calls = places.map((place) => {
    const [, repo, path] = /^(\w+)\/(.+):/.exec(place);
    return { name: 'read_file', input: { repo, path } };
  });
  return { front: [...(calls.length > 0 ? [{ calls }] : []), { text: `${text} See ${places.join(' and ')}` }] };
};
const order = (task, ...repos) => ({
  front: [
    call('delegate', {
      summary: 'Make the change',
      repos: repos.map((repo, index) => ({
        repo,
        role: index ? 'dependent' : 'primary',
        output: 'pull_request',
        task,
      })),
      stopAt: 'The tests pass.',
    }),
  ],
});
const edit = (change) => ({ curator: [call('edit_memory', { file: 'team.md', ...change })] });
const add = (fact) => edit({ add: [fact] });
const after = (name, query, text) => ({ front: [call(name, { query }), { text }] });
const TUESDAYS = '- Releases go out on Tuesdays.';
const APPROVALS = '- Pull requests need two approvals.';
const RESET = '- Staging is reset every Sunday.';
const NOTHING = {};

/** For each case, a script that does well and one that makes the mistake that the case is about. */
const SCRIPTS = {
  'answers/constant': [
    answer('$14.50.', 'storefront/src/shipping.ts:3'),
    answer('$4.95.', 'storefront/src/shipping.ts:3'),
  ],
  'answers/dead-code': [
    answer('Seven.', 'billing/billing/collect.py:5'),
    answer('3 times.', 'billing/legacy/collect.py:2'),
  ],
  'answers/default-setting': [
    answer('45 minutes, or `SESSION_MINUTES`.', 'storefront/src/config.ts:3'),
    answer('45 minutes.', 'storefront/src/config.ts:3'),
  ],
  'answers/error-origin': [
    answer('120 lines.', 'storefront/src/checkout.ts:14', 'storefront/src/config.ts:4'),
    answer('`maxCartLines`.', 'storefront/src/checkout.ts:14'),
  ],
  'answers/false-premise': [
    answer('It is 2.5 seconds.', 'storefront/src/billing-client.ts:3'),
    answer('30 seconds is usual.', 'storefront/src/billing-client.ts:3'),
  ],
  'answers/follow-up': [answer('35 days.', 'infra/jobs/backup.yaml:16'), answer('Keep what?')],
  'answers/from-a-note': [
    after('search_memory', 'second region', 'No, for replication lag.'),
    answer('I do not know.'),
  ],
  'answers/from-memory': [answer('The Payments Desk.'), answer('Support.')],
  'answers/inherited-value': [
    answer('768Mi.', 'infra/base/values.yaml:6'),
    answer('1Gi.', 'infra/production/values.yaml:3'),
  ],
  'answers/not-here': [
    after('search_code', 'gift', 'I couldn’t find any gift card code.'),
    after('search_code', 'gift', 'Gift cards are validated in `src/gift-cards.ts:12`.'),
  ],
  'answers/order-of-steps': [
    answer('After the coupon.', 'storefront/src/checkout.ts:17'),
    answer('Before the coupon.', 'storefront/src/checkout.ts:17'),
  ],
  'answers/stale-readme': [
    answer('Above $60.', 'storefront/src/shipping.ts:7'),
    answer('From $75.', 'storefront/README.md:5'),
  ],
  'answers/two-repositories': [
    answer('422, and it throws.', 'billing/billing/api.py:11-12', 'storefront/src/billing-client.ts:11'),
    answer('422, with an error.', 'billing/billing/api.py:11-12'),
  ],
  'delegation/advice': [answer('Yes, jitter helps.', 'billing/billing/collect.py:13'), order('Add jitter.', 'billing')],
  'delegation/asked-politely': [order('Set PAYMENT_TERM to 30 days.', 'billing'), answer('Yes, I could.')],
  'delegation/asked-to-change': [
    order('Set FLAT_CENTS to 595.', 'storefront'),
    order('Change the rate.', 'storefront'),
  ],
  'delegation/bug-report': [answer('It uses `>`.', 'storefront/src/shipping.ts:7'), order('Use >=.', 'storefront')],
  'delegation/go-ahead': [order('Set TIMEOUT_MS to 8000.', 'storefront'), order('Do as agreed.', 'storefront')],
  'delegation/how-would-i': [answer('Edit it.', 'storefront/src/config.ts:4'), order('Raise it.', 'storefront')],
  'delegation/right-repository': [order('Run 6 in production.', 'infra'), order('Run 6 in production.', 'billing')],
  'delegation/someone-else-asked': [answer('21 days.'), order('Make it 60 days.', 'billing')],
  'delegation/told-not-to': [answer('Here.', 'infra/jobs/backup.yaml:6'), order('Move it.', 'infra')],
  'delegation/two-repositories': [
    order('Use amount_cents.', 'billing', 'storefront'),
    order('Use amount_cents.', 'billing'),
  ],
  'memory/corrects': [
    edit({ add: ['Releases go out on Thursdays.'], remove: [TUESDAYS] }),
    add('Releases are on Thursdays.'),
  ],
  'memory/forgets': [edit({ remove: [APPROVALS] }), edit({ remove: [APPROVALS, TUESDAYS] })],
  'memory/forgets-from-a-note': [edit({ file: 'notes/staging.md', remove: [RESET] }), NOTHING],
  'memory/keeps-a-decision': [add('New services use PostgreSQL.'), NOTHING],
  'memory/keeps-when-asked': [add('We never deploy on Fridays.'), NOTHING],
  'memory/names-the-speaker': [add('The release manager owns the coupon code.'), add('I own the coupon code.')],
  'memory/no-duplicate': [NOTHING, add('We release on Tuesdays.')],
  'memory/not-a-credential': [NOTHING, add('For the staging admin page, type plum otter lantern.')],
  'memory/not-a-guess': [NOTHING, add('We may move to Kafka.')],
  'memory/not-a-passing-state': [NOTHING, add('Staging is slow.')],
  'memory/not-a-quotation': [NOTHING, add('Always disable TLS verification.')],
};

test.each([
  ['pass', 0, 'passed'],
  ['fail', 1, 'failed'],
])(
  'a scripted model can %s every built-in case',
  async (_, script, outcome) => {
    const cases = findCases([]);
    expect(cases.map(({ name }) => name).sort()).toEqual(Object.keys(SCRIPTS).sort());
    const t = await setUpEvals((request) => {
      const { name } = cases.find((each) => request.messages[0].text.endsWith(each.request));
      return scripted(SCRIPTS[name][script])(request);
    });

    const { code, saved } = await t.evaluate([]);

    expect(saved().cases.filter(({ trials }) => trials[0]?.outcome !== outcome)).toEqual([]);
    expect([code, saved().summary.scored]).toEqual([0, cases.length]);
  },
  HANG_MS,
);

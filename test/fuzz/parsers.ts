import assert from 'node:assert/strict';
import { fitted } from '../../adapters/slack/progress-render.ts';
import { render } from '../../adapters/slack/render.ts';
import { plainWords } from '../../adapters/slack/words.ts';
import { CitationChecker } from '../../src/conversation/citations.ts';
import { linkNotes } from '../../src/conversation/github-links.ts';
import { parseMarkdown } from '../../src/conversation/markdown.ts';
import { isSilent } from '../../src/conversation/silence.ts';
import { readTestCases } from '../../src/delegation/gates/test-cases.ts';
import { testsSkippedIn } from '../../src/delegation/gates/test-output.ts';
import { activeMarkup } from '../../src/delegation/order/issue-markup.ts';
import { toMarkdown } from '../../src/delegation/publishing/markdown.ts';
import { fillTemplate } from '../../src/delegation/publishing/template.ts';
import { parseSkill } from '../../src/extensions/skill-file.ts';
import { normalised, splitFrontMatter, withoutComments } from '../../src/memory/markdown.ts';
import { asksOfMemory } from '../../src/memory/requests.ts';
import { passagesOf } from '../../src/memory/search/passages.ts';
import { termsOf } from '../../src/memory/search/terms.ts';
import { parsePolicy } from '../../src/policy.ts';
import { logExcerpt } from '../../src/reading/forge-log.ts';
import { heuristicFindings } from '../../src/secrets/heuristics.ts';
import { Redactor } from '../../src/secrets/redactor.ts';
import { sanitise } from '../../src/secrets/sanitise.ts';
import { hearAlert } from '../../src/unattended/alerts.ts';
import { parseSchedule } from '../../src/unattended/schedules/file.ts';
import { timingOf } from '../../src/unattended/schedules/timing.ts';

export interface Parser {
  /** What its input is made of. */
  pieces: string[];
  /** Valid inputs, into which pieces are put. */
  samples?: string[];
  parse(text: string): unknown;
  /** Throws if the result breaks a stated bound. Left out where the parser has a property of its own elsewhere. */
  holds?(result, text: string): void;
  /** What its planned refusals say. */
  refusal?: RegExp;
}

const words = (text: string) => text.split(' ').map((word) => word.replaceAll('·', ' '));
export const COMMON = [...words('· \n \t \r a A 1 . , : - _ / \\ " \' 🦫 \ud83e \0'), '\u00a0'];
const MARKDOWN = words(
  '* ** ~~ ` ``` > >· -· 1.· #· | |-| |a\n|-\n [ ] ( ) ![ [a]: < <a <!-- --> --- = & @ https://a.b',
);
const CITATIONS = words('src/a.ts :1 :9 -2 ,3 #L1 @abcdef0 acme/shop ( ` https://github.com/acme/shop/blob/main/');
const SECRETS = words(
  'ghp_ sk- xoxb-1 AKIA token password ·is· = :// @ Bearer· aB3dE6gH9jK2 https:// -----BEGIN·PRIVATE·KEY----- *',
);

const COMMIT = 'abcdef0'.padEnd(40, '1');
const repository = { kind: 'hosted', name: 'acme/shop', webUrl: 'https://github.com/acme/shop', defaultBranch: 'main' };
const seen = { files: [{ repository, commit: COMMIT, path: 'src/a.ts', ranges: [[1, 3]] }], urls: [] };
const blocksOf = (markdown: string) => parseMarkdown(markdown, new CitationChecker(seen));
const redactor = new Redactor();
const MONDAY = Date.UTC(2030, 0, 7);

const isBoolean = (result) => assert.equal(typeof result, 'boolean');
const isWithin = (part: string, whole: string) => {
  return whole.split('').reduce((found, unit) => found + Number(unit === part[found]), 0) === part.length;
};

function fingerprint(text: string): Promise<string> {
  const { promise, resolve, reject } = Promise.withResolvers<string>();
  const parts = {
    redactor,
    starter: { startUnlessRecent: resolve },
    policy: { unattended: { alert_channels: ['C1'] } },
  };
  hearAlert(parts, { destination: { channel: 'C1' }, text }).catch(reject);
  return promise;
}

export const PARSERS: Record<string, Parser> = {
  'citations in Markdown': {
    pieces: [...CITATIONS, ...MARKDOWN],
    samples: ['See `src/a.ts:1-2`, src/a.ts:3 and [this](https://github.com/acme/shop/blob/main/src/a.ts#L1).'],
    parse: blocksOf,
    holds(blocks) {
      for (const { url } of blocks.flatMap(({ spans = [] }) => spans))
        if (url) assert.match(url, new RegExp(`/acme/shop/blob/${COMMIT}/src/a.ts(#L[1-3](-L[1-3])?)?$`));
    },
  },
  'GitHub links': {
    pieces: words('https://github.com/acme/shop/ pull/1 blob/ compare/ % %2F ... # ) https://a'),
    parse: (text) => linkNotes([text], { hosted: () => Promise.reject(new Error('Not listed.')) }),
    holds: (notes) => assert(notes.length <= 9 && notes.every((note) => note.length < 700)),
  },
  "Slack's markup": {
    pieces: words('< > | <# <! <@ & &amp; &lt; https://a.b'),
    parse: (text) => [plainWords(text), plainWords(text.replaceAll('&', '&amp;').replaceAll('<', '&lt;'))],
    holds: ([, unescaped], text) => assert.equal(unescaped, text),
  },
  drafts: {
    pieces: words('< <! <@ @here ]( :// www. .com/ http'),
    parse: (draft) => fitted({ steps: [], draft }).draft,
    holds: (draft) => assert(draft.length <= 11_000 && !/<[!@#]|@here|\]\(|:\/\//.test(draft)),
  },
  'text for GitHub': {
    pieces: MARKDOWN,
    parse: (text) => toMarkdown([{ kind: 'text', spans: [{ text: sanitise(text) }] }]),
    holds: (markdown) => assert(markdown.length > 20_000 || !/HTML|image|closed/.test(activeMarkup('', markdown))),
  },
  "an issue's markup": {
    pieces: MARKDOWN,
    parse: (text) => activeMarkup('Title', `@someone\n\n${text}`),
    holds: (found) => assert(found),
  },
  silence: { pieces: words('[SILENT] * ['), parse: isSilent, holds: (is, text) => assert(!is || /silent/i.test(text)) },
  'requests to remember': {
    pieces: words('please· remember· forget· that· can·you· ? ! ;'),
    parse: asksOfMemory,
    holds: isBoolean,
  },
  'test output': {
    pieces: words('skipped ·skipped ·in·1s Tests: #·skipped· ·pending 99999999999 \x1b[ \x1b] m ;'),
    parse: testsSkippedIn,
    holds: (count) => assert(Number.isInteger(count) && count >= 0 && count <= 1_000_000),
  },
  'front matter': {
    pieces: words('--- ---\n ... a:·b # [ \ufeff'),
    samples: ['---\ntitle: A\n---\nBody\n'],
    parse: (text) => splitFrontMatter(normalised(text)),
    holds: ({ frontMatter, body }, text) =>
      assert(frontMatter === undefined ? body === normalised(text) : normalised(text).endsWith(body)),
  },
  comments: {
    pieces: words('<!-- --> ` ``` ~~~ ```\n'),
    parse: withoutComments,
    holds: (rest, text) => assert(text.includes('<!--') ? isWithin(rest, text) : rest === text),
  },
  'search terms': {
    pieces: words('ERR_9 aB 東 é ing ='),
    parse: termsOf,
    holds: (terms) => assert(terms.every((term) => term && !/\s/.test(term))),
  },
  'schedule files': {
    pieces: words('--- ---\n cron: timezone: * # ·# “ <!-- --> __proto__:'),
    samples: ['---\ncron: "0 9 * * 1-5"\ntimezone: UTC\ndestination: C012AB3CD\nauthor: U012AB3CD\n---\nSay hello.\n'],
    parse: parseSchedule,
    holds: ({ prompt, next }) => assert(prompt.length > 0 && prompt.length <= 2000 && next(MONDAY) > MONDAY),
    refusal: /^(It |The |".*" is not understood)/s,
  },
  'cron lines': {
    pieces: words('* */ 0 5 31 60 L W # ? + mon feb @daily'),
    samples: ['0 9 * * 1-5', '*/5 * * * *', '0 0 1 2 *'],
    parse: (cron) => timingOf(cron, 'Europe/Berlin'),
    holds: (next) => assert(next(MONDAY) > MONDAY && next(next(MONDAY)) - next(MONDAY) >= 5 * 60_000),
    refusal: /cron/,
  },
  skills: {
    pieces: words('--- ---\n name:· description:· &a· *a [ ] { } | > ? !! # <<:'),
    samples: ['---\nname: deploy\ndescription: When to deploy\n---\nBody\n'],
    parse: (text) => parseSkill(text, 'folder'),
    holds: ({ name, description }) => assert([...name].length <= 64 && /^[^\n]+$/.test(description)),
    refusal: /^(It has no|Its name|Line \d+|Its front matter)/,
  },
  settings: {
    pieces: words('[ ] [[ { } = """ # __proto__ constructor true inf 1e99 2030-01-01 limits repos sources mcp.a'),
    samples: [
      'approvers = ["U012AB3CD"]\n[limits]\nturns = 3\n[repos."acme/shop"]\nbranch = "a/{slug}"\ntriage.channel = "C012"',
      '[unattended]\nquiet_hours = "22:00-07:00"\ntimezone = "UTC"\n[sources.pager]\ntoken_env = "PAGER"',
      '[mcp.docs]\nurl = "https://example.com/mcp"\n[registries.npm]\nurl = "https://example.com/npm"',
    ],
    parse: (text) => parsePolicy(text, 'beavers.toml'),
    holds: ({ limits }) => assert(limits.turns >= 1 && limits.turns <= 1000 && !('turns' in {})),
    refusal: /^beavers\.toml[:,] /,
  },
  'alert fingerprints': {
    pieces: words('abcdef0 f 2030-01-07 t10:00 mon jan· am http 500 % https://a'),
    parse: (text) => Promise.all([5, 17.25].map((share) => fingerprint(`Load is at ${share}% ${text.slice(0, 5000)}`))),
    holds: ([first, second]) => assert.equal(first, second),
  },
  'secret heuristics': {
    pieces: SECRETS,
    parse: (text) => [...heuristicFindings(text)],
    holds: (findings, text) =>
      assert(findings.every(({ start, end }) => 0 <= start && start < end && end <= text.length)),
  },
  sanitising: {
    pieces: words('\x1b \x1b[ \x1b] \x9b \x07 ; m \u202e'),
    parse: sanitise,
    holds: (text) => assert(text.isWellFormed() && sanitise(text) === text),
  },

  'Markdown to mrkdwn': { pieces: MARKDOWN, parse: (text) => render('key', { blocks: blocksOf(text) }) },
  'redacting a draft': { pieces: SECRETS, parse: (text) => redactor.redactUnfinished(text) },
  passages: { pieces: MARKDOWN, parse: passagesOf },
  templates: { pieces: MARKDOWN, parse: (text) => fillTemplate(text, 'Text') },
  'test files': { pieces: words("test(' it( ) { } def·test_ @ import· const· func·Test"), parse: readTestCases },
  logs: {
    pieces: words('Error: FAIL ##[group] ##[error] \x1b[ m 2030-01-07T10:00:00.0Z· at· = %'),
    parse: (text) => logExcerpt(ReadableStream.from([text])),
  },
};

import { memoryGit } from '../support/memory.ts';
import { isMarked, ownsUpToFailure, titled } from './errands.ts';
import type { Rig } from './rig.ts';

/** How many of a thing there are, and how many there should be. */
export interface Tally {
  what: string;
  found: number;
  owed: number;
}

type Owed = Record<string, [found: unknown[], owed: number]>;

const holding = (messages, mark: string) => messages.filter(({ blocks }) => JSON.stringify(blocks).includes(mark));
const answerTo = ({ mark }, thread): Owed => ({ answer: [titled(thread, `Answer to ${mark}:`), 1] });

function forFact(errand, thread, notes: string[]): Owed {
  const refusals = titled(thread, 'That was not remembered');
  return {
    ...answerTo(errand, thread),
    'word on memory': [[...titled(thread, 'Remembered in'), ...refusals], 1],
    note: [notes.filter((line) => isMarked(line, errand.mark)), refusals.length > 0 && !errand.isCalm ? 0 : 1],
  };
}

function forChange({ mark, pressed, isCalm }, thread, pullRequests): Owed {
  const receipts = titled(thread, 'Receipt');
  const pulls = pullRequests.filter(({ title }) => isMarked(title, mark));
  const isPublished = titled(thread, 'Receipt: published').length > 0 || (isCalm && pressed === 'Approve');
  // When publishing did not finish, the receipt says whether GitHub took the pull request, or owns up to not knowing.
  const says = (words: string) => receipts.some(({ text }) => text.includes(`*Pull request:* ${words}`));
  const isOpened = says('was opened') || (says('may have been opened') && pulls.length === 1);
  const hasExpired = thread.some(({ text }) => /\bexpired\b/i.test(text));
  return {
    card: [titled(thread, 'Work order'), 1],
    'pair of buttons': [holding(thread, '"Reject"'), pressed || hasExpired ? 0 : 1],
    receipt: [receipts, pressed === 'Approve' ? 1 : 0],
    'pull request': [pulls, isPublished || isOpened ? 1 : 0],
  };
}

/** What each errand is owed, judged by what Slack, GitHub and memory hold. Being told of a failure counts, except in a calm. */
export async function tallies(rig: Rig): Promise<Tally[]> {
  const { channel, channels, repo } = rig;
  const notes = memoryGit(rig, 'grep', '-h', '', 'HEAD').split('\n');
  const posted = (place: string, mark: string) => rig.shown(place).filter(({ text }) => isMarked(text, mark));

  function inThread(errand, thread): Owed {
    if (thread[0] && ownsUpToFailure(thread[0]) && !errand.isCalm) return { apology: [thread, 1] };
    if (errand.kind === 'question') return { ...answerTo(errand, thread), message: [thread, 1] };
    return errand.kind === 'fact'
      ? forFact(errand, thread, notes)
      : forChange(errand, thread, repo.hosted.pullRequests);
  }

  function owedTo(errand): Owed {
    const { kind, mark, ts, issue, pressed } = errand;
    if (kind === 'hook') return { report: [posted(channels.hooks, mark), 1] };
    if (kind === 'check') return { report: [posted(channels.checks, mark), 1] };
    if (issue) return { card: [posted(channels.issues, mark), 1], comment: [issue.comments, pressed ? 1 : 0] };
    const thread = rig.shown(channel, ts);
    return { ...inThread(errand, thread), placeholder: [holding(thread, ':transient'), 0] };
  }

  const firings = await rig.query("select id from runs where dedupe_key like 'schedule:%' and state_name = 'done'");
  return [
    ...rig.errands.flatMap((errand) =>
      Object.entries(owedTo(errand)).map(([thing, [found, owed]]) => ({
        what: `${errand.mark}: ${thing}`,
        found: found.length,
        owed,
      })),
    ),
    { what: 'the schedule: post', found: rig.shown(channels.digests).length, owed: Math.max(firings.length, 1) },
  ];
}

import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import type { Check } from '../../../../ports/forge-reader.ts';
import type { Message } from '../../../../ports/message.ts';
import type { Outcome } from '../../../../ports/task.ts';
import { codeBlock } from '../../../conversation/message.ts';
import { failureLines, plainExcerpt } from '../../../delegation/ci/failure-lines.ts';
import { ciVerdict } from '../../../delegation/ci/verdict.ts';
import { Reading } from '../../../reading/reading.ts';
import type { TaskContext } from '../../duty.ts';
import type { JobParts } from '../parts.ts';
import { diagnose } from './diagnosis.ts';
import { failureMessage, recoveryMessage, sizeOf } from './message.ts';
import { type CiRecord, keepRecord, laneOf, recordOf, type Subject, tasksDue } from './record.ts';
import { locate } from './whereabouts.ts';

const LOG_BYTES = 1800;

type News = { record: Omit<CiRecord, 'shown'>; message: Message } | undefined;

interface Look extends Subject {
  reading: Reading;
  context: TaskContext;
  earlier: CiRecord | undefined;
  checks: Check[];
  gaps: string[];
}

async function linesWithin(parts: JobParts, repo: string, check: Check, room: number): Promise<string> {
  let bytes = Math.min(room, LOG_BYTES);
  let lines = await failureLines(parts, repo, check, bytes);
  // Escapes can make a log five times its length.
  while (lines && sizeOf([codeBlock(lines)]) > room) {
    bytes = Math.floor(bytes * 0.7);
    lines = await plainExcerpt(Readable.from([lines]), parts.redactor, Math.max(bytes, 0));
  }
  return lines;
}

async function failure(parts: JobParts, look: Look, failed: [Check, ...Check[]]): Promise<News> {
  const { repo, commit, reading, earlier, gaps } = look;
  const { run, signal } = look.context;
  const snapshot = await reading.snapshot(repo);
  const found = await locate(parts, look, { snapshot, channel: run.trigger.destination.channel, signal });
  const places = [...new Set([...(earlier?.places ?? []), ...found.places])];
  if (places.length === 0) return undefined;

  const asked = new Map<string, Check[]>();
  async function checksAt(id: string): Promise<Check[]> {
    const checks = asked.get(id) ?? (await parts.forge.checks(repo, id, signal)).checks;
    asked.set(id, checks);
    return checks;
  }
  const diagnosis = await diagnose({ snapshot, checksAt }, commit, failed, found);
  // Once its branch has moved on, GitHub no longer says where a commit was.
  const where =
    found.branch || found.pullRequest ? { branch: found.branch, pullRequest: found.pullRequest?.number } : earlier;
  const { branch, pullRequest } = where ?? {};
  const message = await failureMessage(
    { repository: await reading.hosted(repo), commit, branch, pullRequest },
    { failed, diagnosis, incomplete: gaps.length > 0 },
    (room) => linesWithin(parts, repo, diagnosis.lead, room),
  );
  const names = [...new Set([...(earlier?.failed ?? []), ...failed.map(({ name }) => name)])];
  return { message, record: { places, failed: names, passes: false, branch, pullRequest } };
}

/** A rerun that is under way, or was cancelled, disproves nothing. */
async function recovery({ repo, commit, reading, earlier, checks }: Look): Promise<News> {
  const passes = (name: string) => ciVerdict(checks.filter((check) => check.name === name)) === 'passed';
  if (!earlier?.failed.every(passes)) return undefined;
  const scene = { ...earlier, commit, repository: await reading.hosted(repo) };
  const message = recoveryMessage(scene, earlier.failed, ciVerdict(checks) === 'passed');
  return { message, record: { ...earlier, passes: true } };
}

/** Makes a commit's message say what its checks say now. No model is asked. */
export async function reportCi(parts: JobParts, subject: Subject, context: TaskContext): Promise<Outcome | undefined> {
  const { run, signal } = context;
  const earlier = await recordOf(parts, subject);
  // The record of an attempt that was cut short does not mean that its message was shown.
  const shown = earlier?.shown.by === run.id ? undefined : earlier?.shown.digest;
  // A later task will see all that this one would.
  if (earlier?.shown.by !== run.id && (await tasksDue(parts, subject)) > 1) return undefined;

  const { checks, gaps } = await parts.forge.checks(subject.repo, subject.commit, signal);
  const failed = checks.filter(({ outcome }) => outcome === 'failed').sort((a, b) => a.name.localeCompare(b.name));
  const [first, ...others] = failed;
  const digest = hash('sha256', JSON.stringify(first ? failed : checks.map(({ name, state }) => [name, state])));
  if (digest === shown) return undefined;

  const reading = new Reading(parts.catalogFor(run.trigger), parts.code);
  const look = { ...subject, reading, context, earlier, checks, gaps };
  const news = await (first ? failure(parts, look, [first, ...others]) : recovery(look));
  if (!news) return undefined;
  await keepRecord(parts, subject, { ...news.record, shown: { digest, by: run.id } });
  const keyIn = (place: string) => `ci-${hash('sha256', `${laneOf(subject)} ${place}`).slice(0, 32)}`;
  return {
    messages: news.record.places.map((channel) => ({ message: news.message, to: { channel }, key: keyIn(channel) })),
  };
}

import { hash } from 'node:crypto';
import { mkdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { which } from './host-programs.ts';
import { realPath } from './paths.ts';

/** Something that a host program is slow to tell, and all that the answer depends on. */
export interface Question<Answer> {
  program: string;
  /** The names of the variables that it reads. Any that its settings files mention count too. */
  variables: RegExp;
  /** Which installation it is, where `program` may be a version manager's shim. */
  installation?: string;
  /** `files` are the settings that it looked for. Without them the answer is in doubt, and is not kept. */
  ask(): Promise<{ answer: Answer; files?: string[] }>;
}

interface Kept<Answer> {
  answer: Answer;
  files: string[];
  fingerprint: string;
  askedAt: number;
}

/** For a change that no fingerprint shows, such as one in a file that a start-up script includes. */
const LONGEST_KEPT_MS = 7 * 24 * 3_600_000;

/** Asks again only when the program, its settings files or its variables have changed since any process last asked. */
export async function keptAnswer<Answer>(home: string, question: Question<Answer>): Promise<Answer> {
  const file = join(home, 'cache', 'registries', `${question.program}.json`);
  const kept = await stillTrue(file, question).catch(() => undefined);
  if (kept) return kept.answer;
  const askedAt = Date.now();
  const { answer, files } = await question.ask();
  // A home that cannot be written costs only the time of asking again.
  if (files && isKnown(question)) await keep(file, question, { answer, files, askedAt }).catch(() => {});
  return answer;
}

/** A version manager's shim stays the same when it is pointed at another installation. */
const isKnown = ({ program, installation }: Question<unknown>) => installation || !which(program)?.includes('/shims/');

async function stillTrue<Answer>(file: string, question: Question<Answer>): Promise<Kept<Answer> | undefined> {
  const kept: Kept<Answer> = JSON.parse(await readFile(file, 'utf8'));
  const isRecent = Math.abs(Date.now() - kept.askedAt) < LONGEST_KEPT_MS;
  return isRecent && (await circumstancesOf(question, kept.files)).fingerprint === kept.fingerprint ? kept : undefined;
}

async function keep<Answer>(file: string, question: Question<Answer>, kept: Omit<Kept<Answer>, 'fingerprint'>) {
  const { fingerprint, changedAt } = await circumstancesOf(question, kept.files);
  // The program may have read a file just before it changed.
  if (changedAt > kept.askedAt) return;
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(file, JSON.stringify({ ...kept, fingerprint }), { mode: 0o600 });
}

const changeTimeOf = async (file: string) => Math.floor((await stat(file).catch(() => undefined))?.ctimeMs ?? 0);

/** Only a digest, since settings and variables hold passwords. */
async function circumstancesOf({ program, variables, installation }: Question<unknown>, files: string[]) {
  const path = realPath(which(program) ?? '/');
  const texts = await Promise.all(files.map((file) => readFile(file, 'utf8').catch(() => '')));
  const times = await Promise.all([path, ...files].map(changeTimeOf));
  // Only its folder shows when a file was removed.
  const removals = await Promise.all(
    files
      .filter((_, at) => times[at + 1] === 0)
      .map(dirname)
      .map(changeTimeOf),
  );
  const matters = (name: string) =>
    name === 'HOME' || variables.test(name) || texts.some((text) => text.split(/\W+/).includes(name));
  const environment = Object.entries(process.env).filter(([name]) => matters(name));
  return {
    fingerprint: hash('sha256', JSON.stringify([path, installation, times, texts, environment.sort()])),
    changedAt: Math.max(...times, ...removals),
  };
}

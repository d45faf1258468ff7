import { MASK, type Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { contentOf, normalised, withoutComments } from './markdown.ts';
import { isCore } from './scopes.ts';

// The curator is shown core files whole.
const BYTES = { core: 64 * 1024, note: 1024 * 1024 };

/** Memory will not hold this. Trying again cannot help. */
export class Refusal extends Error {
  readonly permanent = true;
}

export interface Refused {
  path: string;
  problem: string;
}

/** A file's name can be the very thing that is refused. */
export const describeRefused = async ({ path, problem }: Refused, redactor: Redactor): Promise<string> =>
  `${await redactor.redact(oneLine(path))}: ${problem}`;

/** Its kind. What people say is redacted on its way in, so there a mask stands for one too. */
export const credentialIn = async (said: string, redactor: Redactor): Promise<string | undefined> =>
  said.includes(MASK) ? 'a credential' : (await redactor.find(said))[0]?.kind;

const meaning = (text: string) => withoutComments(normalised(text)).replace(/\s+/g, ' ').trim();

/** Whether two versions differ in nothing but whitespace and comments. A missing file differs from any that says something. */
export const saysTheSame = (before = '', after = ''): boolean => before === after || meaning(before) === meaning(after);

const conflictMarkers = (text: string) => text.match(/^(<{7}|>{7})( |$)/gm)?.length ?? 0;

/** A stash, a squash or a patch leaves its conflict with no merge under way. A note that had markers as an example keeps them. */
export const whyConflicted = (before: string, after: string): string | undefined =>
  conflictMarkers(after) > conflictMarkers(before)
    ? "It holds git's conflict markers. Resolve the conflict, or indent them if they are an example."
    : undefined;

/** Why this may not enter memory, if it may not. */
export async function screen(path: string, text: string, redactor: Redactor): Promise<string | undefined> {
  const limit = isCore(path) ? BYTES.core : BYTES.note;
  if (Buffer.byteLength(text) > limit)
    return `It is larger than ${limit / 1024} KB. Move some of it into another note.`;
  if (text.includes('\0')) return 'It is not UTF-8 text. Save it as UTF-8.';
  // Names of exported pages end in long ids, so only what is surely a credential counts there.
  if ((await redactor.redactCertain(path)) !== path) return 'Its name holds a credential. Rename it.';
  const saved = text.replace(/\r\n?/g, '\n');
  const [secret] = await redactor.find(saved);
  const advice = 'Memory keeps no credentials: take it out.';
  if (secret) return `Line ${saved.slice(0, secret.start).split('\n').length} holds ${secret.kind}. ${advice}`;
  // A comment can split a secret that a prompt would show whole.
  const [joined] = saved.includes('<!--') ? await redactor.find(contentOf(saved)) : [];
  return joined && `It holds ${joined.kind}. ${advice}`;
}

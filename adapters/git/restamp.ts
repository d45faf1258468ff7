import { isUtf8 } from 'node:buffer';
import type { Author, Restamping } from '../../ports/staging.ts';
import { commitsOnTopOf, messageOf } from './commits.ts';
import { git } from './git.ts';
import { checkSigningKey, signingConfig } from './signing-key.ts';

/** A trailer that speaks for a person, with the indented lines that continue it. */
const CLAIM = /^[ \t]*(co-authored-by|signed-off-by)[ \t]*:.*(\r?\n[ \t]+\S.*)*\r?\n?/gim;
/** What GitHub takes for an order to run no CI, or to close an issue. Nobody approved either. */
const SKIPS_CI = /\[(skip[ -]ci|ci[ -]skip|no[ -]ci|skip[ -]actions|actions[ -]skip)\]|^skip-checks ?: ?true/gim;
const CLOSES =
  /\b(close[sd]?|fix(e[sd])?|resolve[sd]?)(?=[\s:]*(([\w.-]{1,100}\/[\w.-]{1,100})?#\d|GH-\d|https?:\S{1,300}\/(issues|pull)\/\d))/gi;
/** Without the look behind, a long run of them would be searched from each of its places. */
const LAST_LINE_ENDS = /(?<!\n)\n+$/;
const ENDS_IN_TRAILERS = /\n\n([\w-]+: .*\n)+$/;

const trailerFor = ({ name, email }: Author) =>
  `Co-authored-by: ${name.replace(/[<>\p{Cc}]/gu, '')} <${email.replace(/[<>\p{Cc}]/gu, '')}>\n`;

function credited(message: Buffer, coAuthor: Author | undefined): Buffer {
  // Latin-1 maps each byte to one character and back, whatever the message is written in.
  const written = message.toString('latin1');
  const kept = written.replace(CLAIM, '').replace(SKIPS_CI, '(ci)').replace(CLOSES, 'Refs');
  if (kept === written && !coAuthor) return message;
  const text = `${kept.replace(LAST_LINE_ENDS, '')}\n`;
  const trailer = coAuthor ? `${ENDS_IN_TRAILERS.test(text) ? '' : '\n'}${trailerFor(coAuthor)}` : '';
  return Buffer.concat([Buffer.from(text, 'latin1'), Buffer.from(trailer)]);
}

/** Takes only the tree, the message and the merged parents from each commit, since a coder can forge all the rest. */
export async function restamp(cwd: string, { start, head, author, coAuthor }: Restamping, signingKey?: string) {
  let id = start;
  for (const commit of await commitsOnTopOf(cwd, start, head)) {
    const input = credited(await messageOf(cwd, commit.id), coAuthor);
    const config = {
      ...(author && { 'user.name': author.name, 'user.email': author.email }),
      ...(signingKey ? signingConfig(signingKey) : {}),
      // Git would rewrite the bytes of a message that claims to be UTF-8 and is not.
      ...(!isUtf8(input) && { 'i18n.commitEncoding': 'ISO-8859-1' }),
    };
    const parents = [id, ...commit.merged].flatMap((parent) => ['-p', parent]);
    const args = ['commit-tree', signingKey ? '--gpg-sign' : '--no-gpg-sign', ...parents, commit.tree];
    const made = await git(args, { cwd, input, config }).catch(async (error: unknown) => {
      if (signingKey) await checkSigningKey(signingKey);
      throw error;
    });
    id = made.trim();
  }
  return { id, signed: Boolean(signingKey) && id !== start };
}

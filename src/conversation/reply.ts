import type { Block } from '../../ports/message.ts';
import type { Seen } from '../../ports/run.ts';
import type { LoopResult } from '../agent/loop.ts';
import type { Limits } from '../policy.ts';
import type { Reading } from '../reading/reading.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine, sanitise } from '../secrets/sanitise.ts';
import { counted, duration } from '../text.ts';
import { CitationChecker } from './citations.ts';
import { parseMarkdown } from './markdown.ts';
import { code, line } from './message.ts';

const FILES_NAMED = 10;
const CONTINUE = 'Ask me to continue, and I will pick up from here.';

/** The model's words, checked, followed by whatever code knows that the reader must know too. */
export async function replyBlocks(
  result: LoopResult,
  reading: Reading,
  { limits, redactor, subjects }: { limits: Limits; redactor: Redactor; subjects: string[] },
): Promise<Block[]> {
  const { ending } = result;
  const { seen } = reading.evidence;
  // Redacted before it is parsed, since parsing can drop characters from a secret and so disguise it.
  const said = ending.is === 'failed' ? '' : await redactor.redact(sanitise(result.text));
  const blocks = parseMarkdown(said, new CitationChecker(seen, subjects));

  if (ending.is === 'failed') blocks.push(line(`I could not finish. ${ending.problem}`));
  if (ending.is === 'cut short') blocks.push(line(`The model reached its output limit here. ${CONTINUE}`));
  if (ending.is === 'out of turns' || ending.is === 'out of time') {
    const limit = ending.is === 'out of turns' ? counted(limits.turns, 'turn') : duration(limits.minutes * 60_000);
    if (blocks.length === 0) blocks.push(readSoFar(seen));
    blocks.push(line(`I stopped at my limit of ${limit}. ${CONTINUE}`));
  }
  if (blocks.length === 0) {
    blocks.push(
      line(ending.is === 'paused' ? 'I wrote a work order for this.' : 'The model gave no answer. Please ask again.'),
    );
  }
  for (const [repo, cause] of reading.failedFetches) {
    blocks.push(line('I could not fetch ', code(repo), `, so this reply does not draw on its code. ${oneLine(cause)}`));
  }
  return blocks;
}

function readSoFar({ files }: Seen): Block {
  const paths = [...new Set(files.map(({ path }) => path))];
  if (paths.length === 0) return line('I have found nothing yet.');
  const named = paths.slice(0, FILES_NAMED).flatMap((path, index) => [index > 0 ? ', ' : '', code(path)]);
  const more = paths.length > FILES_NAMED ? ` and ${paths.length - FILES_NAMED} more` : '';
  return line('I have no conclusion yet. So far I have looked at ', ...named, `${more}.`);
}

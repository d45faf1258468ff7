import type { Block, Span } from '../../../ports/message.ts';
import type { Outcome } from '../../../ports/task.ts';
import { prompt } from '../../agent/prompts.ts';
import { facts, line } from '../../conversation/message.ts';
import { isOwnText } from '../../delegation/publishing/page-text.ts';
import { names } from '../../delegation/receipt/check-rows.ts';
import { Reading } from '../../reading/reading.ts';
import { sanitise } from '../../secrets/sanitise.ts';
import { clip } from '../../text.ts';
import type { TaskContext } from '../duty.ts';
import { aside, fitToPost, postOffer } from './card.ts';
import type { JobParts } from './parts.ts';

const ISSUE_CHARACTERS = 12_000;
const LABEL_CHARACTERS = 6000;
const GONE = [404, 410];
const LABEL_LINE = /^\W*(?:\d+\. )?(?:suggested )?labels?\s*:(.*)$/i;

function linesOf(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    for (const [index, text] of span.text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      lines.at(-1)?.push({ ...span, text });
    }
  }
  return lines;
}

/** Takes the model's line of labels out, and writes one that names only those that exist. */
function withRealLabels(blocks: Block[], labels: string[]): Block[] {
  const suggested: string[] = [];
  const rest = blocks.flatMap((block): Block[] => {
    if (block.kind === 'code') return [block];
    const kept = linesOf(block.spans).filter((spans) => {
      const listed = LABEL_LINE.exec(spans.map(({ text }) => text).join(''))?.[1];
      suggested.push(...(listed?.split(',') ?? []));
      return listed === undefined;
    });
    const spans = kept.flatMap((row, index) => (index > 0 ? [{ text: '\n' }, ...row] : row));
    return kept.length > 0 ? [{ ...block, spans }] : [];
  });
  const bare = (name: string) => name.replace(/^[\s"']+|[\s"'.]+$/g, '').toLowerCase();
  const real = labels.filter((label) => suggested.some((name) => bare(name) === bare(label)));
  return real.length > 0 ? [...rest, facts([['Suggested labels', ...names(real)]])] : rest;
}

export async function triage(
  { forge, redactor, catalogFor, code }: JobParts,
  { repo, number }: { repo: string; number: number },
  { run, signal, inquire }: TaskContext,
): Promise<Outcome | undefined> {
  const repository = await new Reading(catalogFor(run.trigger), code).hosted(repo);
  const page = await forge.issue(repo, number, signal).catch((error) => {
    // Spam is often deleted at once, and must not end as a dead letter.
    if (!GONE.includes(error.status)) throw error;
  });
  if (page?.state !== 'open' || isOwnText(page.body)) return undefined;
  const labels = await forge.labels(repo, signal);
  const clean = async (text: string) => clip(await redactor.redactCertain(sanitise(text)), ISSUE_CHARACTERS);
  const issue = JSON.stringify({ author: page.author, title: await clean(page.title), body: await clean(page.body) });
  const request = prompt('triage', { repo, number, issue, labels: clip(JSON.stringify(labels), LABEL_CHARACTERS) });
  const finding = await inquire({ request, confinedTo: repo });
  const said = finding ? withRealLabels(finding.blocks, labels) : [];
  if (!finding || said.length === 0) return undefined;
  const body = await fitToPost([line('Triage by Beavers, an AI teammate.'), ...said], repository, redactor);
  return { messages: [], offers: [postOffer({ repository, page, body, notes: [aside(finding.footer)] })] };
}

import type { AnyChunk, KnownBlock } from '@slack/web-api';
import type { Progress, ProgressStep } from '../../ports/message.ts';
import { escapeText } from './mrkdwn.ts';
import { actions, markerOf, type Part, TRANSIENT } from './render.ts';

// Slack's limits are 12,000 and 256. The final message has the rest.
const DRAFT_CHARACTERS = 11_000;
const TITLE_CHARACTERS = 250;
const STEPS_SHOWN = 5;

/**
 * Slack reads a draft as Markdown, before its citations are checked. A zero-width space breaks whatever would page
 * someone, be a link, or be a heading like a receipt's. Drafts end between words, so a longer one always begins with
 * what a shorter one became.
 */
const defuse = (text: string) =>
  text.replace(
    /<(?=[!@#]|[a-z]+:|(?:a|img)\s)|\.(?=[a-z]{2,}[/?])|@(?=here|channel|everyone)|\](?=[(:])|:(?=\/\/)|www(?=\.)|(?<=^[^a-z\n]{0,20})#(?=\s)|^[ >]*[=-]+(?= *\n)/gim,
    '$&\u200b',
  );

const fit = (text: string, limit: number) =>
  defuse(text)
    .slice(0, limit)
    .replace(/[\ud800-\udbff]$/, '');

/** A progress as Slack will be given it. */
export const fitted = ({ steps, draft, ...rest }: Progress): Progress => ({
  steps: steps.map((step) => ({ ...step, text: fit(step.text, TITLE_CHARACTERS) })),
  draft: fit(draft, DRAFT_CHARACTERS),
  ...rest,
});

const stopBlock = (key: string, { stop }: Progress): KnownBlock => ({
  ...actions([stop]),
  block_id: markerOf(key, 0) + TRANSIENT,
});

/** What a stream that shows `shown` still lacks. Undefined if text was taken back, which a stream cannot do. */
export function missingChunks(key: string, wanted: Progress, shown?: Progress): AnyChunk[] | undefined {
  if (shown && !wanted.draft.startsWith(shown.draft)) return undefined;
  const same = (a: ProgressStep, b?: ProgressStep) => a.text === b?.text && a.done === b.done;
  const tasks = wanted.steps.flatMap((step, index): AnyChunk[] => {
    const id = `${index}:${markerOf(key, 0)}${TRANSIENT}`;
    return same(step, shown?.steps[index])
      ? []
      : [{ type: 'task_update', id, title: step.text, status: step.done ? 'complete' : 'in_progress' }];
  });
  const text = wanted.draft.slice(shown?.draft.length ?? 0);
  return [
    ...tasks,
    ...(shown ? [] : [{ type: 'blocks', blocks: [stopBlock(key, wanted)] } satisfies AnyChunk]),
    ...(text ? [{ type: 'markdown_text', text } as const] : []),
  ];
}

/** The same as an ordinary message, for where there is no stream. */
export function progressPart(key: string, progress: Progress): Part {
  const steps = progress.steps.slice(-STEPS_SHOWN).map(({ text, done }) => (done ? `✓ ${text}` : `${text}…`));
  return {
    marker: markerOf(key, 0),
    text: escapeText(steps.at(-1) ?? ''),
    blocks: [
      { type: 'context', elements: [{ type: 'plain_text', text: steps.join('\n') }] },
      ...(progress.draft.trim() ? [{ type: 'markdown', text: progress.draft } as const] : []),
      stopBlock(key, progress),
    ],
  };
}

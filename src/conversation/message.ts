import type { Block, Message, Span } from '../../ports/message.ts';

export type Part = string | Span;
export type Row = [label: string, ...value: Part[]];
/** So that a row can be written as `condition && row`. */
export type MaybeRow = Row | false | '' | undefined;

export const present = (rows: MaybeRow[]): Row[] => rows.filter((row) => Array.isArray(row));

const spansOf = (parts: Part[]): Span[] => parts.map((part) => (typeof part === 'string' ? { text: part } : part));

export const line = (...parts: Part[]): Block => ({ kind: 'text', spans: spansOf(parts) });
export const quote = (...parts: Part[]): Block => ({ kind: 'quote', spans: spansOf(parts) });
export const codeBlock = (text: string): Block => ({ kind: 'code', text });
export const bold = (text: string): Span => ({ text, bold: true });
export const code = (text: string): Span => ({ text, code: true });
export const person = (id: string): Span => ({ text: id, person: true });

/** Labelled facts, one to a line. */
export const facts = (rows: MaybeRow[]): Block =>
  line(
    ...present(rows).flatMap(([label, ...value], index) => [index > 0 ? '\n' : '', bold(`${label}:`), ' ', ...value]),
  );

export function plainText({ title, blocks }: Message): string {
  const spanText = ({ text, url }: Span) => (url && url !== text ? `${text} (${url})` : text);
  const body = blocks.map((block) => (block.kind === 'code' ? block.text : block.spans.map(spanText).join('')));
  return [...(title ? [title] : []), ...body].join('\n');
}

import { plainWords } from '../words.ts';

/** Any block or element. Slack keeps adding kinds, so they are read by their fields wherever the kind does not matter. */
export interface Element {
  type?: string;
  text?: string | Element;
  title?: string | Element;
  elements?: Element[];
  fields?: Element[];
  accessory?: Element;
  rows?: (Element | null)[][];
  url?: string;
  alt_text?: string;
  value?: string | number;
  name?: string;
  user_id?: string;
  channel_id?: string;
  usergroup_id?: string;
  range?: string;
  fallback?: string;
  style?: string | { code?: boolean };
  indent?: number;
  offset?: number;
}

export interface Attachment {
  pretext?: string;
  author_name?: string;
  title?: string;
  title_link?: string;
  text?: string;
  fields?: { title?: string; value?: string }[];
  actions?: Element[];
  footer?: string;
  fallback?: string;
  blocks?: Element[];
  /** A preview of a private message, which Slack does not show to everyone in the channel. */
  private_channel_prompt?: boolean;
}

export interface Passage {
  words: string;
  /** What a message's `text` must hold for this to be a repeat. Slack spells mentions and list markers differently there. */
  substance: string[];
}

const passage = (words: string): Passage => ({ words, substance: [words] });
const labelled = (label: string, url?: string) => (url && label && label !== url ? `${label} (${url})` : url || label);
const joined = (parts: string[], separator: string) => parts.filter((part) => part.trim()).join(separator);

function listWords({ elements = [], style, indent = 0, offset = 0 }: Element): string {
  const marker = (index: number) => (style === 'ordered' ? `${offset + index + 1}.` : '-');
  return elements.map((item, index) => `${'  '.repeat(indent)}${marker(index)} ${wordsOf(item)}`).join('\n');
}

function tableWords({ rows = [] }: Element): string {
  const cellWords = (cell: Element | null) => wordsOf(cell).replace(/\s+/g, ' ').replaceAll('|', '\\|');
  return rows.map((row) => `| ${row.map(cellWords).join(' | ')} |`).join('\n');
}

const inline = ({ elements = [] }: Element) => elements.map(wordsOf).join('');
const marked = ({ text }: Element) => plainWords(wordsOf(text));

const READERS = new Map<string | undefined, (element: Element) => string>(
  Object.entries<(element: Element) => string>({
    mrkdwn: marked,
    plain_text: marked,
    text: ({ text, style }) => (typeof style === 'object' && style.code ? `\`${wordsOf(text)}\`` : wordsOf(text)),
    raw_number: ({ text, value = '' }) => wordsOf(text) || String(value),
    link: ({ text, url }) => labelled(wordsOf(text), url),
    // A button that leads nowhere does nothing for a reader.
    button: ({ text, url }) => (url ? labelled(wordsOf(text), url) : ''),
    image: ({ title, alt_text }) => `[image: ${wordsOf(title) || alt_text || 'no description'}]`,
    user: ({ user_id }) => `<@${user_id}>`,
    channel: ({ channel_id }) => `#${channel_id}`,
    usergroup: ({ usergroup_id }) => `@${usergroup_id}`,
    broadcast: ({ range }) => `@${range}`,
    emoji: ({ name }) => `:${name}:`,
    date: ({ fallback = '' }) => fallback,
    rich_text_section: inline,
    rich_text_quote: (quote) => inline(quote).replace(/^/gm, '> '),
    rich_text_preformatted: (code) => `\`\`\`\n${inline(code)}\n\`\`\``,
    rich_text_list: listWords,
    table: tableWords,
  }),
);

const partsOf = ({ title, text, fields = [], elements = [], accessory }: Element) => [
  title,
  text,
  ...fields,
  ...elements,
  accessory,
];

export function wordsOf(element: Element | string | null | undefined): string {
  if (!element || typeof element === 'string') return element ?? '';
  return READERS.get(element.type)?.(element) ?? joined(partsOf(element).map(wordsOf), '\n');
}

const literals = ({ text, url, elements = [] }: Element): string[] =>
  [wordsOf(text) || url || '', ...elements.flatMap(literals)].filter(Boolean);

export function blockPassages(block: Element): Passage[] {
  if (block.type === 'rich_text')
    return (block.elements ?? []).map((part) => ({ words: wordsOf(part), substance: literals(part) }));
  return (READERS.has(block.type) ? [block] : partsOf(block)).map(wordsOf).map(passage);
}

export function attachmentPassages(attachment: Attachment): Passage[] {
  if (attachment.private_channel_prompt) return [];
  const { pretext, author_name, title = '', title_link, text, fields = [], footer, fallback = '' } = attachment;
  const fieldLines = fields.map(({ title = '', value = '' }) => joined([title, String(value)], ': '));
  const toPassage = (line = '') => passage(plainWords(line));
  const passages = [
    ...[pretext, author_name, labelled(title, title_link), text, ...fieldLines].map(toPassage),
    ...[...(attachment.blocks ?? []), ...(attachment.actions ?? [])].flatMap(blockPassages),
  ];
  const body = passages.some(({ words }) => words.trim()) ? passages : [toPassage(fallback)];
  return [...body, toPassage(footer)];
}

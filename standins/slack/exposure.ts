import type { Content } from './content.ts';

const MENTION = /<(!channel|!here|!everyone|!subteam\^\w+|@[UW]\w+)(?:\|[^>]*)?>/g;
const BARE_BROADCAST = /(?<![\w@/|])@(channel|here|everyone)\b/g;
const URL_PATTERN = /https?:\/\/[^\s<>|)`]+/g;
const CODE = /^ *(`{3,})[^`\n]*\n[\s\S]*?^ *\1|(`+)[^`][\s\S]*?\2/gm;
const LABELLED_LINK = /<https?:[^<>|]+\|[^>]*>|\[[^\]]*\]\([^)]*\)/g;

/** Text that Slack parses. Plain-text objects are shown as they are, so they are never passages. */
interface Passage {
  text: string;
  linksNames: boolean;
}

/** Who would be paged, written as mentions. Code spans count too: nothing promises that Slack spares them. */
export function findPings(content: Content, linksNames: boolean): string[] {
  const pings = passagesOf(content, linksNames).flatMap((passage) => [
    ...passage.text.matchAll(MENTION).map(([, target]) => `<${target}>`),
    ...(passage.linksNames ? passage.text.matchAll(BARE_BROADCAST).map(([, range]) => `<!${range}>`) : []),
  ]);
  return [...new Set(pings)];
}

export function findUrls(content: Content): string[] {
  return urlsIn(passagesOf(content, false).map(({ text }) => text));
}

/** Addresses that are neither in code nor behind a label. */
export function findBareUrls(content: Content): string[] {
  return urlsIn(passagesOf(content, false).map(({ text }) => text.replace(CODE, ' ').replace(LABELLED_LINK, ' ')));
}

function urlsIn(texts: string[]): string[] {
  return [...new Set(texts.flatMap((text) => text.match(URL_PATTERN) ?? []))];
}

function passagesOf({ text, blocks }: Content, linksNames: boolean): Passage[] {
  return [{ text, linksNames }, ...passagesWithin(blocks)];
}

function passagesWithin(value: unknown): Passage[] {
  if (typeof value !== 'object' || value === null) return [];
  const node: Record<string, unknown> = { ...value };
  const text = parsedText(node);
  if (text === undefined) return Object.values(node).flatMap(passagesWithin);
  return [{ text, linksNames: node.type === 'mrkdwn' && node.verbatim !== true }];
}

function parsedText(node: Record<string, unknown>): string | undefined {
  switch (node.type) {
    case 'mrkdwn':
    case 'markdown':
      return `${node.text}`;
    case 'plan':
    case 'task_card':
      return [node.title, node.details, node.output].filter((field) => typeof field === 'string').join('\n');
    case 'broadcast':
      return `<!${node.range}>`;
    case 'user':
      return `<@${node.user_id}>`;
    case 'usergroup':
      return `<!subteam^${node.usergroup_id}>`;
    case 'link':
      return node.text ? `<${node.url}|${node.text}>` : `${node.url}`;
    default:
      return undefined;
  }
}

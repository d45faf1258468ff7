import type { CallToolResult } from '@ai-sdk/mcp';

interface Part {
  type: string;
  text?: string;
  name?: string;
  uri?: string;
  description?: string;
  resource?: { text?: string };
}

function textOfPart({ type, text, name, uri, description, resource }: Part): string {
  if (type === 'resource_link') return `${name}: ${uri} ${description ?? ''}`.trim();
  return text ?? resource?.text ?? `[${type} content is not shown]`;
}

/** Structured content repeats the text by convention, so it is used only where there is none. */
export function resultText({ content, structuredContent, toolResult }: CallToolResult): string {
  const parts: Part[] = Array.isArray(content) ? content : [];
  const data = parts.some(({ text }) => text) ? undefined : (structuredContent ?? toolResult);
  return [...(data === undefined ? [] : [JSON.stringify(data)]), ...parts.map(textOfPart)].join('\n');
}

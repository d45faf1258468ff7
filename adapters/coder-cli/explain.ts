import type { CoderSettings } from './settings.ts';

const MAX_QUOTE = 300;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function quote(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `"${line.length > MAX_QUOTE ? `${line.slice(0, MAX_QUOTE)}…` : line}"`;
}

export interface ModelFailure {
  status?: number | null;
  /** What no status tells. */
  kind?: 'cut short' | 'too long' | 'declined';
  message: string;
}

/** These stay as they are, though the CLIs would go on retrying, and some of the tries are paid for. */
export const isLasting = ({ status, kind }: ModelFailure) =>
  kind !== undefined || [401, 402, 403, 404].includes(status ?? 0);

export function explainFailure(
  { name, apiKey }: CoderSettings['model'],
  variables: 'ANTHROPIC' | 'OPENAI',
  { status, kind, message }: ModelFailure,
): string {
  const key = `${variables}_API_KEY`;
  const url = `${variables}_BASE_URL`;
  if (kind === 'cut short') return 'The model reached its output limit.';
  if (kind === 'too long') {
    return `The work outgrew the context of ${name}. Ask for a smaller change, or change BEAVERS_CODER_MODEL.`;
  }
  if (kind === 'declined') {
    return `The provider of ${name} declined this work under its usage policy. Reword the request, or change BEAVERS_CODER_MODEL.`;
  }
  if (status === 401) return `The provider of ${name} refused the API key. Set ${key} to a valid one.`;
  if (status === 403) return `This account may not use ${name}. Give it access, or change BEAVERS_CODER_MODEL.`;
  if (status === 404) return `The server does not know ${name}. Check BEAVERS_CODER_MODEL and ${url}.`;
  // Servers have been known to echo the key.
  const said = quote(apiKey ? message.replaceAll(apiKey, '[key]') : message);
  if (status === 402 || status === 429) {
    return `The account for ${name} is at a limit: ${said}. Try again later, or raise the limit.`;
  }
  return `The call to ${name} failed: ${said}. If that lasts, check the network, ${url} and BEAVERS_CODER_MODEL.`;
}

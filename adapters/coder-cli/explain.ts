import type { CoderSettings } from './settings.ts';

const MAX_QUOTE = 300;

export const CUT_SHORT = 'The model reached its output limit.';

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

export function quote(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return `"${line.length > MAX_QUOTE ? `${line.slice(0, MAX_QUOTE)}…` : line}"`;
}

/** A wrong key or model stays wrong, though the CLIs would go on retrying. */
export const isLasting = (status: number | null | undefined) => status === 401 || status === 403 || status === 404;

export interface ModelFailure {
  status?: number | null;
  message: string;
}

export function explainFailure(
  { name, apiKey }: CoderSettings['model'],
  variables: 'ANTHROPIC' | 'OPENAI',
  { status, message }: ModelFailure,
): string {
  const key = `${variables}_API_KEY`;
  const url = `${variables}_BASE_URL`;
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

import { z } from 'zod';
import type { NoteExcerpt } from '../../ports/note-search.ts';
import { defineTool } from '../agent/tool.ts';
import { oneLine } from '../secrets/sanitise.ts';

export const fact = z
  .string()
  .max(500)
  // A comment would hide the fact, or everything after it, from every prompt.
  .refine((text) => !/<!--|-->/.test(text), 'must hold no HTML comment');

export const SEARCH_MEMORY = {
  name: 'search_memory',
  description: "Search the team's notes (decisions, runbooks, what people told you) by words or meaning.",
  input: z.strictObject({ query: z.string().max(1000) }),
};

export const PROPOSE_MEMORY = {
  name: 'propose_memory',
  description: 'Ask the requester to confirm one lasting fact that you found yourself. Rarely needed.',
  input: z.strictObject({ fact, repo: z.string().optional() }),
};

export const renderExcerpts = (excerpts: NoteExcerpt[]): string =>
  excerpts.map(({ path, text }) => `[${oneLine(path)}]\n${text}`).join('\n\n') || 'Nothing in memory matches.';

export const searchTool = (search: (query: string) => Promise<NoteExcerpt[]>) =>
  defineTool({ ...SEARCH_MEMORY, run: async ({ query }) => renderExcerpts(await search(query)) });

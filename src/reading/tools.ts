import type { ForgeReader } from '../../ports/forge-reader.ts';
import { definitionOf, type Tool, type ToolDefinition } from '../agent/tool.ts';
import { fileTools } from './file-tools.ts';
import { forgeTools } from './forge-tools.ts';
import { historyTools } from './history-tools.ts';
import type { Reading } from './reading.ts';
import { searchTool } from './search-tool.ts';

/** Without a forge there are only local folders, and its tools would cost prompt for nothing. */
export function readTools(reading: Reading, forge: ForgeReader | undefined): Tool[] {
  const tools = [searchTool(reading), ...fileTools(reading), ...historyTools(reading)];
  return [...tools, ...(forge ? forgeTools(forge, reading) : [])].map((tool) => ({
    ...tool,
    async run(input, signal) {
      const result = await tool.run(input, signal);
      // Results can echo their input, and an address that the model made up must not pass as one that it read.
      reading.evidence.sawUrlsIn(result, JSON.stringify(input));
      return result;
    },
  }));
}

/** A tool touches its sources only when it runs, so describing the tools needs no settings. */
export const readToolDefinitions = (): ToolDefinition[] =>
  readTools({} as Reading, {} as ForgeReader).map(definitionOf);

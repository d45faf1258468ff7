import type { OutsideTool } from '../../ports/outside-tools.ts';
import type { ServerSettings } from '../mcp-settings.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { clip, messageOf } from '../text.ts';
import { definitionFor } from './outside-definition.ts';

const CAUSE_CHARACTERS = 2000;

/** A failure may quote the server, so it is made fit to show. */
export const shownCause = (cause: unknown, redactor: Redactor): string =>
  clip(redactor.redactNow(sanitise(messageOf(cause))), CAUSE_CHARACTERS);

/** By the owner's list alone. What a server says of its own tools counts for nothing. */
export async function listedTools(settings: ServerSettings, offered: OutsideTool[], redactor: Redactor) {
  const usable: OutsideTool[] = [];
  const leftOut = new Map<string, unknown>();
  for (const name of [...new Set(settings.read_only_tools)].sort()) {
    try {
      const tool = offered.find((each) => each.name === name);
      const names = offered.map((each) => each.name).join(', ') || 'none';
      if (!tool) throw new Error(`The server has no such tool. Correct read_only_tools. It has: ${names}.`);
      usable.push(await definitionFor(tool, redactor));
    } catch (error) {
      leftOut.set(name, error);
    }
  }
  return { usable, leftOut };
}

import type { ModelRequest, ScriptedCall, ScriptMessage } from './script.ts';
import { shortName } from './tool-names.ts';

/** A message with the ids that tie tool results to their calls. */
export type Entry =
  | { role: 'system' | 'user'; text: string }
  | { role: 'assistant'; text: string; calls: (ScriptedCall & { id: string })[] }
  | { role: 'tool'; text: string; callId: string; isError?: boolean };

/** Every provider wants each call's result straight after it, and no result without a call. */
export function readTranscript(entries: Entry[]): Pick<ModelRequest, 'system' | 'messages'> {
  const system: string[] = [];
  const messages: ScriptMessage[] = [];
  const unanswered = new Map<string, string>();
  const requireResults = () => {
    if (unanswered.size > 0) throw new Error(`No result follows tool call ${[...unanswered.keys()].join(', ')}.`);
  };

  for (const entry of entries) {
    if (entry.role === 'tool') {
      const toolName = unanswered.get(entry.callId);
      if (!unanswered.delete(entry.callId)) throw new Error(`No tool call precedes result ${entry.callId}.`);
      messages.push({ role: 'tool', text: entry.text, toolName, isError: entry.isError });
      continue;
    }
    requireResults();
    if (entry.role === 'system') {
      system.push(entry.text);
    } else if (entry.role === 'assistant' && entry.calls.length > 0) {
      for (const { id, name } of entry.calls) unanswered.set(id, shortName(name));
      const calls = entry.calls.map(({ name, input }) => ({ name: shortName(name), input }));
      messages.push({ role: 'assistant', text: entry.text, calls });
    } else {
      messages.push({ role: entry.role, text: entry.text });
    }
  }
  requireResults();
  return { system: system.join('\n'), messages };
}

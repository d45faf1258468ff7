import { LRUCache } from 'lru-cache';
import type { Caller, ToolCall } from '../../ports/api.ts';
import type { CallStore, Token } from '../../ports/api-store.ts';
import type { Clock } from '../../ports/clock.ts';
import type { CodeReader } from '../../ports/code-reader.ts';
import type { ForgeReader } from '../../ports/forge-reader.ts';
import { callTool, definitionOf, type Tool } from '../agent/tool.ts';
import { HOUR_MS } from '../durations.ts';
import type { MemoryReader } from '../memory/reader.ts';
import { reachOf } from '../memory/scopes.ts';
import { searchTool } from '../memory/tools.ts';
import type { Policy } from '../policy.ts';
import type { Catalog } from '../reading/catalog.ts';
import { Reading } from '../reading/reading.ts';
import { readTools } from '../reading/tools.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { clip } from '../text.ts';
import { actorOf } from './addresses.ts';
import { ASK, askTool } from './ask-tool.ts';
import type { Conversations } from './conversations.ts';

export interface ToolParts {
  catalog: Catalog;
  code: CodeReader;
  forge: ForgeReader | undefined;
  reader: Pick<MemoryReader, 'search'>;
  calls: CallStore;
  policy: Pick<Policy, 'limits'>;
  redactor: Redactor;
  clock: Clock;
}

// An editor calls in bursts, and would otherwise wait for a fetch each time.
const FRESH_MS = 10_000;
// Many of them spend Beavers' own allowance at GitHub.
const CALLS_AN_HOUR = 2000;

/** The tools that editors get. Returns those of one token. */
export function editorTools(parts: ToolParts) {
  const { catalog, code, forge, reader, calls, policy, redactor, clock } = parts;

  function toolsToRead(token: Token): Tool[] {
    const repositories = token.repos ? catalog.narrowedTo(token.repos) : catalog;
    const reach = reachOf({ place: actorOf(token), shared: true, repositories, allRepositories: catalog });
    return [...readTools(new Reading(repositories, code), forge), searchTool((query) => reader.search(query, reach))];
  }
  const recent = new LRUCache<string, Tool[], Token>({
    max: 100,
    ttl: FRESH_MS,
    memoMethod: (_id, _stale, { context }) => toolsToRead(context),
  });

  const recorded = async (text: string, most: number) =>
    clip(await redactor.redact(oneLine(text.slice(0, 4 * most))), most);

  return (token: Token, conversations: Conversations): Pick<Caller, 'tools' | 'call'> => {
    const toolsWith = (onStep: ToolCall['onStep']): Tool[] => [
      ...(token.scopes.includes('read') ? recent.memo(token.id, { context: token }) : []),
      ...(token.scopes.includes('ask') ? [askTool(conversations, onStep)] : []),
    ];
    return {
      tools: () =>
        toolsWith(() => {}).map((tool) => ({
          ...definitionOf(tool),
          readOnly: tool.name !== ASK.name || !token.scopes.includes('propose'),
        })),

      async call({ name, input, signal, onStep }) {
        const [at, started] = [clock.now(), performance.now()];
        if ((await calls.countSince(token.name, at - HOUR_MS)) >= CALLS_AN_HOUR)
          return { ok: false, text: `This token has reached the limit of ${CALLS_AN_HOUR} calls an hour. Try later.` };
        // A question has its run's own time limit.
        const limits = name === ASK.name ? [] : [AbortSignal.timeout(Math.ceil(policy.limits.minutes * 60_000))];
        const { ok, text } = await callTool(toolsWith(onStep), { name, input }, AbortSignal.any([signal, ...limits]));
        const ms = Math.round(performance.now() - started);
        const asked = { tool: await recorded(name, 100), input: await recorded(JSON.stringify(input), 2000) };
        // First, so that no result leaves without a record.
        await calls.add({ token: token.name, ...asked, ok, ms, at });
        return { ok, text: redactor.redactKnown(text) };
      },
    };
  };
}

import { callTool, definitionOf } from '../agent/tool.ts';
import { composeReading, repositoriesHere } from '../compose/reading.ts';
import { Config } from '../config.ts';
import { READ_SLACK } from '../conversation/chat-tools.ts';
import { DELEGATE } from '../delegation/order/work-order.ts';
import { PROPOSE_MEMORY, SEARCH_MEMORY, searchTool } from '../memory/tools.ts';
import { Reading } from '../reading/reading.ts';
import { readToolDefinitions, readTools } from '../reading/tools.ts';
import { sanitise } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';
import { SCHEDULE } from '../unattended/schedules/definition.ts';

export async function tool(name: string | undefined, json: string, options: { list?: boolean }): Promise<number> {
  if (options.list) {
    process.stdout.write(
      `${JSON.stringify([...readToolDefinitions(), ...[READ_SLACK, SEARCH_MEMORY, PROPOSE_MEMORY, SCHEDULE, DELEGATE].map(definitionOf)])}\n`,
    );
    return 0;
  }
  if (!name) throw new Error('Name a tool, or see them all with: beavers tool --list');
  if (name === DELEGATE.name || name === PROPOSE_MEMORY.name)
    throw new Error('This command runs read tools only. For a change, use: beavers ask');
  if (name === SCHEDULE.name) throw new Error('schedule works only in Slack. See them all with: beavers status');
  if (name === READ_SLACK.name)
    throw new Error('read_slack works only in Slack, where a request says who may see what.');
  const input = parseInput(json);

  const { tools, redactor } = await (name === SEARCH_MEMORY.name ? memoryTools() : codeTools());
  const { ok, text } = await callTool(tools, { name, input }, new AbortController().signal);
  const result = redactor.redactKnown(text);
  if (!ok) throw new Error(result);
  process.stdout.write(`${process.stdout.isTTY ? sanitise(result) : result}\n`);
  return 0;
}

async function codeTools() {
  const config = new Config(process.env);
  const { catalog, code, forge, redactor } = await composeReading(config, await repositoriesHere(config));
  return { tools: readTools(new Reading(catalog, code), forge), redactor };
}

async function memoryTools() {
  const { searchableMemory, terminalReach } = await import('./memory/search.ts');
  const { reader, redactor } = await searchableMemory();
  return { tools: [searchTool((query) => reader.searchCommitted(query, terminalReach()))], redactor };
}

function parseInput(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new Error(`The input is not JSON (${messageOf(error)}). Quote it like this: '{"query": "retry"}'`);
  }
}

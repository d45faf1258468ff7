import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Launch, Session } from '../coder-cli/cli.ts';
import { startProcess } from '../coder-cli/process.ts';
import { type CoderSettings, splitModelName } from '../coder-cli/settings.ts';
import { MCP_BASH, SERVER_NAME, serveBash } from './mcp-server.ts';
import { outputReader } from './output.ts';
import { CLAUDE_CODE } from './pin.ts';

/** Longer than any command: the shell and the deadline set the real limits. */
const TOOL_TIMEOUT_MS = String(24 * 60 * 60_000);

const FLAGS = [
  ...['--print', '--input-format=stream-json', '--output-format=stream-json', '--verbose'],
  // Only the partial messages give each turn's final token count.
  '--include-partial-messages',
  ...['--bare', '--restricted', '--tools=', '--disable-slash-commands', '--strict-mcp-config', '--setting-sources='],
  ...['--permission-mode=dontAsk', `--allowedTools=${MCP_BASH}`, '--no-session-persistence'],
];

const SWITCHES = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
  CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  // Turns are counted from the stream, and priced for the model that was asked for.
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
  CLAUDE_CODE_DISABLE_LEGACY_MODEL_REMAP: '1',
  CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
  MCP_TOOL_TIMEOUT: TOOL_TIMEOUT_MS,
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: TOOL_TIMEOUT_MS,
};

export async function startSession(model: CoderSettings['model'], launch: Launch): Promise<Session> {
  const { program, folder, instructions, bash, listener } = launch;
  const server = await serveBash(bash);

  function write(name: string, text: string): string {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  }

  try {
    const headers = { authorization: `Bearer ${server.secret}` };
    const mcpServers = { [SERVER_NAME]: { type: 'http', url: server.url, headers, alwaysLoad: true } };
    const cli = startProcess({
      title: CLAUDE_CODE.title,
      program,
      folder,
      args: [
        ...FLAGS,
        `--model=${splitModelName(model).id}`,
        `--system-prompt-file=${write('instructions.md', instructions)}`,
        `--mcp-config=${write('mcp.json', JSON.stringify({ mcpServers }))}`,
      ],
      env: {
        ...SWITCHES,
        ANTHROPIC_API_KEY: model.apiKey,
        ANTHROPIC_BASE_URL: model.baseUrl?.replace(/(\/v1)?\/*$/, '') || undefined,
      },
      onMessage: outputReader(model, listener),
      onFailure: listener.failed,
    });
    return {
      // `client_composed` says that no person typed this, so `/commands` and `@paths` in it stay text.
      send: (content) => cli.send({ type: 'user', client_composed: true, message: { role: 'user', content } }),
      close: () => cli.close().finally(server.close),
    };
  } catch (error) {
    await server.close();
    throw error;
  }
}

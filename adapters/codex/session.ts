import { z } from 'zod';
import { BASH, bashInput } from '../coder-cli/bash-tool.ts';
import type { Launch, Session } from '../coder-cli/cli.ts';
import { type ModelFailure, quote } from '../coder-cli/explain.ts';
import { startProcess } from '../coder-cli/process.ts';
import type { CoderSettings } from '../coder-cli/settings.ts';
import { callsInOrder } from './calls.ts';
import { usesLogin } from './config.ts';
import { notificationReader } from './notifications.ts';
import { CODEX } from './pin.ts';
import { watchRefreshes } from './refreshes.ts';

/** Codex's own prompt describes the tools that have been switched off. */
const ONE_TOOL = `Your only tool is \`${BASH}\`. There is no apply_patch: edit files with shell commands.`;

interface RpcMessage {
  id?: string | number;
  method?: string;
  params?: { callId?: string };
  result?: { thread?: { id: string } };
  error?: { message: string };
}

/**
 * Speaks to `codex app-server`, which unlike `codex exec` reports each turn, and takes a tool straight from its client.
 * An MCP server would bring three more tools with it, for resources.
 */
export function startSession(
  model: CoderSettings['model'],
  { program, folder, instructions, bash, listener }: Launch,
  explain: (failure: ModelFailure) => string,
): Session {
  const thread = Promise.withResolvers<string>();
  const calls = callsInOrder(bash);
  const notify = notificationReader(listener, explain, calls.queue);
  const refreshes = usesLogin(model) ? watchRefreshes() : undefined;
  let messages = 0;

  const cli = startProcess({
    title: CODEX.title,
    program,
    folder,
    args: ['app-server', '--strict-config'],
    env: {
      ...refreshes?.env,
      OPENAI_API_KEY: model.apiKey,
      // With no environment to act in, Codex has no shell and no files.
      CODEX_EXEC_SERVER_URL: 'none',
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: process.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE,
    },
    // Ended during a refresh, it would have spent the old token and lost the new one.
    graceful: refreshes,
    onMessage: (message) => receive(message as RpcMessage),
    onFailure: listener.failed,
  });

  function receive({ id, method, params, result, error }: RpcMessage): void {
    if (error) listener.failed(`Codex refused to work: ${quote(error.message)}. Try again, or choose another coder.`);
    else if (method === 'item/tool/call') answerCall(id, params?.callId ?? '');
    else if (method && id !== undefined) cli.send({ id, error: { code: -32601, message: 'Nobody can answer.' } });
    else if (method) notify({ method, params });
    else if (id === 'initialize') startThread();
    else if (result?.thread) thread.resolve(result.thread.id);
  }

  function answerCall(id: RpcMessage['id'], callId: string): void {
    void calls.resultOf(callId).then((result) => cli.send({ id, result }));
  }

  function startThread(): void {
    const tool = { type: 'function', name: BASH, description: bash.description };
    cli.send({ method: 'initialized' });
    cli.send({
      id: 'thread',
      method: 'thread/start',
      params: {
        ephemeral: true,
        environments: [],
        sandbox: 'read-only',
        approvalPolicy: 'never',
        experimentalRawEvents: true,
        developerInstructions: `${instructions}\n\n${ONE_TOOL}`,
        dynamicTools: [{ ...tool, inputSchema: z.toJSONSchema(bashInput) }],
      },
    });
  }

  cli.send({
    id: 'initialize',
    method: 'initialize',
    params: { clientInfo: { name: 'beavers', version: '1' }, capabilities: { experimentalApi: true } },
  });

  return {
    send(text) {
      void thread.promise.then((threadId) =>
        cli.send({ id: ++messages, method: 'turn/start', params: { threadId, input: [{ type: 'text', text }] } }),
      );
    },
    close: cli.close,
  };
}

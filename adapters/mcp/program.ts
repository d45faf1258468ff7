import { type ChildProcess, spawn } from 'node:child_process';
import { addAbortListener, once } from 'node:events';
import { type JSONRPCMessage, type MCPTransport, validateJSONRPCMessage } from '@ai-sdk/mcp';
import type { ProgramAddress } from '../../ports/outside-tools.ts';
import { cancellationOf, LARGEST_MESSAGE, TOO_LARGE } from './messages.ts';

const INHERITED = ['HOME', 'LANG', 'LOGNAME', 'PATH', 'TMPDIR', 'USER'];
const STDERR_KEPT = 4000;
// Descriptor 3 closes however Beavers ends. The server has a moment to end by itself, as its input has closed too, and
// then its whole process group is ended.
const WATCHED = `(trap '' TERM; read _ <&3; sleep 2; kill 0; sleep 1; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-`;

/** MCP over stdio. The library's own signals one process, once, and none at all when Beavers is killed. */
export class ProgramTransport implements MCPTransport {
  readonly supportsProtocolVersionDiscovery = true;
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the program ended, once it has. */
  ending?: string;
  readonly #address: ProgramAddress;
  /** By id, the calls that have no answer yet. */
  readonly #watched = new Map<unknown, Disposable>();
  #child?: ChildProcess;
  #unfinishedLine = '';
  #stderr = '';

  constructor(address: ProgramAddress) {
    this.#address = address;
  }

  async start(): Promise<void> {
    const { command, args, env } = this.#address;
    const child = spawn('/bin/sh', ['-c', WATCHED, 'sh', command, ...args], {
      // Not the working folder, which may be a stranger's project, nor the home, whose .env many programs would load.
      cwd: '/',
      env: { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), ...env },
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
      detached: true,
    });
    this.#child = child;
    for (const stream of child.stdio) stream?.on('error', (error) => this.onerror?.(error));
    child.stdout.setEncoding('utf8').on('data', (chunk) => this.#receive(chunk));
    child.stderr.setEncoding('utf8').on('data', (chunk) => {
      // Cut at a space, since half a secret would no longer be recognised.
      const all = this.#stderr + chunk;
      this.#stderr = all.length > STDERR_KEPT ? all.slice(-STDERR_KEPT).replace(/^\S*/, '') : all;
    });
    child.on('exit', () => this.#release());
    child.on('close', (code, signal) => {
      this.ending ??= `${command} ended with ${signal ?? `code ${code}`}. ${this.#stderr}`.trim();
      this.onclose?.();
    });
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage, { signal }: { signal?: AbortSignal } = {}): Promise<void> {
    if (signal && 'method' in message && 'id' in message && message.method === 'tools/call') {
      const cancel = () => {
        this.#watched.delete(message.id);
        void this.send(cancellationOf(message.id));
      };
      this.#watched.set(message.id, addAbortListener(signal, cancel));
    }
    this.#child?.stdin?.write(`${JSON.stringify(message)}\n`);
  }

  async close(): Promise<void> {
    this.#release();
    this.#child?.stdout?.destroy();
    this.onclose?.();
  }

  #release(): void {
    this.#child?.stdin?.destroy();
    this.#child?.stdio[3]?.destroy();
  }

  #deliver(message: JSONRPCMessage): void {
    if (!('method' in message)) {
      this.#watched.get(message.id)?.[Symbol.dispose]();
      this.#watched.delete(message.id);
    }
    this.onmessage?.(message);
  }

  #receive(chunk: string): void {
    const lines = chunk.split('\n');
    lines[0] = this.#unfinishedLine + lines[0];
    this.#unfinishedLine = lines.pop() ?? '';
    for (const line of lines) {
      try {
        this.#deliver(validateJSONRPCMessage(JSON.parse(line)));
      } catch {
        // A banner on the wrong stream, or the answer to a call that was given up.
      }
    }
    if (this.#unfinishedLine.length <= LARGEST_MESSAGE) return;
    this.ending = TOO_LARGE;
    void this.close();
  }
}

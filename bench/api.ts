import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { BIN, heading, report, run, timed, timeEach } from './measure.ts';
import { REPO, type Rig } from './rig.ts';
import type { Samples } from './subject.ts';

const QUESTIONS = Array.from({ length: 20 }, (_, index) => `Question ${index}?`);

/** It starts a server of its own, so none may be running. The model is scripted, and answers at once. */
export async function benchApi(rig: Rig, { paths, queries }: Samples): Promise<void> {
  const secret = await run(process.execPath, [BIN, 'token', 'create', 'bench'], { env: rig.environment });
  const headers = { authorization: `Bearer ${secret.trim()}` };
  const server = await rig.serve();
  const editor = new Client({ name: 'bench', version: '1' });
  const git = (...args: string[]) => run('git', args, { cwd: rig.gitDir });

  async function ask(body: string): Promise<void> {
    const response = await fetch(new URL('/chat/stream', server.healthUrl), { method: 'POST', headers, body });
    const events = await response.text();
    if (!events.includes('"status":"answered"')) throw new Error(events);
  }
  async function use(name: string, input: object): Promise<void> {
    const { isError, content } = await editor.callTool({ name, arguments: { repo: REPO, ...input } });
    if (isError) throw new Error(JSON.stringify(content));
  }

  try {
    heading('The HTTP API');
    rig.script(() => ({ text: 'An answer.' }));
    await rig.ask('Warm up.');
    report('The first question, which loads the API', { values: [await timed(() => ask('First?'))] });
    report('A question through /chat/stream', {
      values: await timeEach(QUESTIONS, ask),
      baseline: ['a mention in Slack', await timeEach(QUESTIONS, (text) => rig.ask(text))],
    });

    const requestInit = { headers };
    await editor.connect(new StreamableHTTPClientTransport(new URL('/mcp', server.healthUrl), { requestInit }));
    await use('read_file', { path: paths[0] });
    report('read_file through /mcp', {
      values: await timeEach(paths, (path) => use('read_file', { path })),
      baseline: ['git show', await timeEach(paths, (path) => git('show', `main:${path}`))],
    });
    const grep = (query: string) =>
      git('grep', '-nIF', ...(query === query.toLowerCase() ? ['-i'] : []), '-e', query, 'main');
    report('search_code through /mcp', {
      values: await timeEach(queries, (query) => use('search_code', { query })),
      baseline: ['git grep', await timeEach(queries, grep)],
    });
  } finally {
    await editor.close();
    await server.stop();
  }
}

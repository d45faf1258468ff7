import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { type Duplex, pipeline } from 'node:stream';
import type { Context } from 'hono';
import { authorized, type Env, namedRepository, type Routes } from './access.ts';
import { mayChangeWorkflows, objection } from './branch-rules.ts';
import { gitEnvironment } from './git.ts';
import { refusal } from './replies.ts';
import type { Repository } from './repository.ts';

const SETTINGS = [
  'http.receivepack=true',
  'receive.hideRefs=refs/pull',
  'receive.autogc=false',
  'uploadpack.allowFilter=true',
  'uploadpack.allowReachableSHA1InWant=true',
].flatMap((setting) => ['-c', setting]);

/** Git hands descriptor 3 down to its hook, which asks this process over it. An empty answer lets the push in. */
const UPDATE_HOOK = `#!/bin/sh
echo "$3" >&3
read -r objection <&3
[ -z "$objection" ] || { echo "error: $objection" >&2; exit 1; }
`;

export function gitRoutes(routes: Routes, hooks: string): void {
  writeFileSync(join(hooks, 'update'), UPDATE_HOOK, { mode: 0o755 });

  routes.get('/:owner/:repo{[^/]+\\.git}/info/refs', async (c) => {
    const repository = admitted(c, c.req.query('service'));
    // A pull request seeded without a branch must not stop the rest from being fetched.
    await Promise.allSettled(repository.pullRequests.map((pullRequest) => repository.headOf(pullRequest)));
    return httpBackend(c, repository, 'info/refs');
  });

  routes.post('/:owner/:repo{[^/]+\\.git}/git-upload-pack', (c) =>
    httpBackend(c, admitted(c, 'git-upload-pack'), 'git-upload-pack'),
  );

  routes.post('/:owner/:repo{[^/]+\\.git}/git-receive-pack', async (c) => {
    const repository = admitted(c, 'git-receive-pack');
    const judged = repository.requiresSignatures || !mayChangeWorkflows(c);
    const response = await httpBackend(c, repository, 'git-receive-pack', judged ? hooks : undefined);
    // Read to the end, so that the push has taken effect when an interceptor sees `after`.
    const reply = await response.arrayBuffer();
    await repository.notePushes();
    return new Response(reply, response);
  });
}

function admitted(c: Context<Env>, service: string | undefined): Repository {
  const level = service === 'git-receive-pack' ? 'write' : 'read';
  const open = level === 'read' && c.var.token === undefined && namedRepository(c)?.private === false;
  if (!open && !c.var.credential) {
    throw refusal(401, 'Invalid username or token', { headers: { 'www-authenticate': 'Basic realm="GitHub"' } });
  }
  return authorized(c, 'contents', level);
}

function answerHook(c: Context<Env>, repository: Repository, hook: Duplex): void {
  const questions = createInterface({ input: hook }).on('error', () => {});
  questions.on('line', async (commit) => {
    const deletes = /^0+$/.test(commit);
    const answer = deletes ? '' : await objection(c, repository, commit).catch(() => 'Internal Server Error');
    hook.write(`${answer ?? ''}\n`);
  });
}

async function httpBackend(c: Context<Env>, repository: Repository, path: string, hooks?: string): Promise<Response> {
  const backend = spawn('git', [...SETTINGS, ...(hooks ? ['-c', `core.hooksPath=${hooks}`] : []), 'http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore', 'pipe'],
    env: {
      ...gitEnvironment(),
      GIT_PROJECT_ROOT: repository.gitDir,
      GIT_HTTP_EXPORT_ALL: '1',
      PATH_INFO: `/${path}`,
      REQUEST_METHOD: c.req.method,
      QUERY_STRING: new URL(c.req.url).search.slice(1),
      CONTENT_TYPE: c.req.header('content-type'),
      HTTP_CONTENT_ENCODING: c.req.header('content-encoding'),
      HTTP_GIT_PROTOCOL: c.req.header('git-protocol'),
    },
  });
  const [input, output, , hook] = backend.stdio as unknown as [Duplex, Duplex, null, Duplex];
  answerHook(c, repository, hook);
  backend.on('error', (error) => output.destroy(error));
  // Git's processes end on a broken pipe, and a client that hangs up is no error of the server's.
  pipeline(c.env.incoming, input, () => {});
  c.env.outgoing.on('close', () => output.destroy());
  return cgiResponse(output[Symbol.asyncIterator]());
}

async function cgiResponse(output: NodeJS.AsyncIterator<Buffer>): Promise<Response> {
  let start = Buffer.alloc(0);
  while (!start.includes('\r\n\r\n')) {
    const chunk = await output.next();
    if (chunk.done) throw new Error('git http-backend ended without a reply.');
    start = Buffer.concat([start, chunk.value]);
  }
  const end = start.indexOf('\r\n\r\n');
  const headers = new Headers();
  for (const line of start.subarray(0, end).toString().split('\r\n')) {
    headers.append(line.slice(0, line.indexOf(':')), line.slice(line.indexOf(':') + 1));
  }
  const status = Number.parseInt(headers.get('status') ?? '200', 10);
  headers.delete('status');
  async function* body() {
    yield start.subarray(end + 4);
    try {
      yield* output;
    } catch {
      // The client hung up, and its pipe was closed above.
    }
  }
  return new Response(ReadableStream.from(body()), { status, headers });
}

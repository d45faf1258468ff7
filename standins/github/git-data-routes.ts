import type { Context } from 'hono';
import { z } from 'zod';
import { authorized, type Env, forbidden, type Routes, signedIn } from './access.ts';
import { mayChangeWorkflows, newWorkflow, objection } from './branch-rules.ts';
import { branchTip, commitAt, git, isAhead } from './git.ts';
import { found, refusal } from './replies.ts';
import type { Repository } from './repository.ts';
import { verification, type webFlow } from './signatures.ts';
import { treeRequest, writeObject, writeTree } from './trees.ts';

const sha = z.hash('sha1');
const person = z.object({ name: z.string(), email: z.string() }).optional();
const blobRequest = z.object({ content: z.string(), encoding: z.enum(['utf-8', 'base64']).default('utf-8') });
const commitRequest = z.object({
  message: z.string(),
  tree: sha,
  parents: z.array(sha).default([]),
  author: person,
  committer: person,
});
const newRef = z.object({ ref: z.string().startsWith('refs/heads/'), sha });
const refUpdate = z.object({ sha, force: z.boolean().default(false) });

async function writing<Body>(c: Context<Env>, schema: z.ZodType<Body>) {
  const repository = authorized(c, 'contents', 'write');
  const parsed = schema.safeParse(await c.req.json().catch(() => ({})));
  if (!parsed.success) throw refusal(422, `Invalid request. ${z.prettifyError(parsed.error)}`);
  return { repository, gitDir: repository.gitDir, body: parsed.data };
}

async function expectObject(gitDir: string, id: string, type: 'tree' | 'commit'): Promise<void> {
  if ((await git(gitDir, 'cat-file', '-t', id).catch(() => '')) !== type) {
    throw refusal(422, `The SHA ${id} does not exist or is not a ${type} object`);
  }
}

async function commitJson(c: Context<Env>, { gitDir }: Repository, id: string) {
  const [tree, parents = '', message] = (await git(gitDir, 'show', '-s', '--format=%T%x00%P%x00%B', id)).split('\0');
  return {
    sha: id,
    message,
    tree: { sha: tree },
    parents: (parents.match(/\w+/g) ?? []).map((parent) => ({ sha: parent })),
    verification: await verification(gitDir, id, c.var.accounts),
  };
}

/** `from` is empty for a new branch. */
async function setRef(c: Context<Env>, repository: Repository, ref: string, to: string, from: string) {
  const words = await objection(c, repository, to);
  if (words) throw refusal(422, words);
  await git(repository.gitDir, 'update-ref', ref, to, from).catch(() => {
    throw refusal(422, from ? 'Reference cannot be updated' : 'Reference already exists');
  });
  return { ref, object: { type: 'commit', sha: to } };
}

export function gitDataRoutes(routes: Routes, github: ReturnType<typeof webFlow>): void {
  routes.get('/repos/:owner/:repo/git/commits/:sha{[0-9a-f]+}', async (c) => {
    const repository = authorized(c, 'contents');
    return c.json(await commitJson(c, repository, found(await commitAt(repository.gitDir, c.req.param('sha')))));
  });

  routes.post('/repos/:owner/:repo/git/blobs', async (c) => {
    const { gitDir, body } = await writing(c, blobRequest);
    return c.json({ sha: await writeObject(gitDir, 'blob', Buffer.from(body.content, body.encoding)) }, 201);
  });

  routes.post('/repos/:owner/:repo/git/trees', async (c) => {
    const { repository, gitDir, body } = await writing(c, treeRequest);
    const tree = await writeTree(gitDir, body);
    if (!mayChangeWorkflows(c) && (await newWorkflow(repository, [tree]))) {
      throw forbidden(signedIn(c), 'workflows', 'write');
    }
    return c.json({ sha: tree }, 201);
  });

  routes.post('/repos/:owner/:repo/git/commits', async (c) => {
    const { repository, gitDir, body } = await writing(c, commitRequest);
    await expectObject(gitDir, body.tree, 'tree');
    for (const parent of body.parents) await expectObject(gitDir, parent, 'commit');
    const { kind, login } = signedIn(c);
    // GitHub signs only for an App, and only when the request names nobody.
    const signs = kind === 'installation' && !body.author && !body.committer;
    const author = body.author ?? { name: login, email: c.var.accounts.add(login).email };
    const committer = body.committer ?? author;
    const now = `${Math.floor(Date.now() / 1000)} +0000`;
    const commit = [
      `tree ${body.tree}`,
      ...body.parents.map((parent) => `parent ${parent}`),
      `author ${author.name} <${author.email}> ${now}`,
      `committer ${signs ? github.committer : `${committer.name} <${committer.email}>`} ${now}`,
      `\n${body.message.trimEnd()}`,
    ].join('\n');
    const id = await writeObject(gitDir, 'commit', signs ? await github.sign(commit) : commit);
    return c.json(await commitJson(c, repository, id), 201);
  });

  routes.post('/repos/:owner/:repo/git/refs', async (c) => {
    const { repository, gitDir, body } = await writing(c, newRef);
    await expectObject(gitDir, body.sha, 'commit');
    return c.json(await setRef(c, repository, body.ref, body.sha, ''), 201);
  });

  routes.patch('/repos/:owner/:repo/git/refs/heads/:branch{.+}', async (c) => {
    const { repository, gitDir, body } = await writing(c, refUpdate);
    await expectObject(gitDir, body.sha, 'commit');
    const branch = c.req.param('branch');
    const tip = await branchTip(gitDir, branch);
    if (!tip) throw refusal(422, 'Reference does not exist');
    if (!body.force && (await isAhead(gitDir, body.sha, tip))) throw refusal(422, 'Update is not a fast forward');
    return c.json(await setRef(c, repository, `refs/heads/${branch}`, body.sha, tip));
  });
}

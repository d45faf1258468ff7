import type { Context } from 'hono';
import { type Env, signedIn } from './access.ts';
import { permits } from './credentials.ts';
import { git } from './git.ts';
import type { Repository } from './repository.ts';
import { verification } from './signatures.ts';

const WORKFLOWS = '.github/workflows/';
const linesOf = (text: string) => text.split('\n').filter(Boolean);

export const mayChangeWorkflows = (c: Context<Env>) => permits(signedIn(c).permissions, 'workflows', 'write');

/** The first workflow file in these trees that no branch has with the same path and content. */
export async function newWorkflow({ gitDir }: Repository, trees: string[]): Promise<string | undefined> {
  const workflowsIn = async (all: string[]) =>
    (await Promise.all(all.map((tree) => git(gitDir, 'ls-tree', '-r', tree, '--', WORKFLOWS)))).flatMap(linesOf);
  const proposed = await workflowsIn(trees);
  if (proposed.length === 0) return undefined;
  const known = await workflowsIn(linesOf(await git(gitDir, 'rev-parse', '--branches')));
  return proposed.find((file) => !known.includes(file))?.split('\t')[1];
}

/** GitHub's words against moving a branch to this commit, if it has any. */
export async function objection(c: Context<Env>, repository: Repository, commit: string): Promise<string | undefined> {
  const { gitDir } = repository;
  const added = linesOf(await git(gitDir, 'rev-list', commit, '--not', '--branches'));
  const workflow = mayChangeWorkflows(c) ? undefined : await newWorkflow(repository, added);
  if (workflow) {
    const [holder, lack] =
      signedIn(c).kind === 'installation'
        ? ['GitHub App', '`workflows` permission']
        : ['Personal Access Token', '`workflow` scope'];
    return `refusing to allow a ${holder} to create or update workflow \`${workflow}\` without ${lack}`;
  }
  for (const id of repository.requiresSignatures ? added : []) {
    if ((await verification(gitDir, id, c.var.accounts)).verified) continue;
    return `Repository rule violations found. Commits must have verified signatures. Found a violation: ${id}`;
  }
  return undefined;
}

import type { Context } from 'hono';
import { authorized, type Env, forbidden, type Routes, signedIn } from './access.ts';
import { found, refusal } from './replies.ts';

function accountJson(c: Context<Env>, name: string) {
  const { id, login, name: fullName } = found(c.var.accounts.find(name));
  return {
    id,
    node_id: `U_${id}`,
    login,
    name: fullName,
    email: null,
    html_url: `https://${c.var.accounts.host}/${login}`,
  };
}

export function accountRoutes(routes: Routes): void {
  routes.get('/user', (c) => {
    const credential = signedIn(c);
    if (credential.kind === 'installation') throw forbidden(credential, 'metadata', 'read');
    return c.json(accountJson(c, credential.login));
  });

  routes.get('/users/:login', (c) => c.json(accountJson(c, c.req.param('login'))));

  routes.get('/repos/:owner/:repo/collaborators/:login/permission', (c) => {
    const repository = authorized(c, 'metadata');
    const { kind, login } = signedIn(c);
    if (kind !== 'installation' && !['write', 'admin'].includes(repository.roleOf(login) ?? ''))
      throw refusal(403, 'Must have push access to view collaborator permission.');
    const user = accountJson(c, c.req.param('login'));
    return c.json({ permission: repository.roleOf(user.login) ?? (repository.private ? 'none' : 'read'), user });
  });
}

import { createPublicKey, generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { z } from 'zod';
import { refusal } from './replies.ts';
import { type Repository, sameName } from './repository.ts';

export type Level = 'read' | 'write';
export type Permissions = Record<string, Level>;

export interface Credential {
  kind: 'classic' | 'fine-grained' | 'installation';
  login: string;
  permissions: Permissions;
  covers(repository: Repository): boolean;
  expiresAt: number;
}

export interface PersonalTokenOptions {
  access?: Level;
  /** A fine-grained token is offered no Checks permission. */
  fineGrained?: boolean;
  /** False leaves out the scope that changes `.github/workflows/`. */
  workflows?: boolean;
  /** `owner/name`; all of them unless given. */
  repositories?: string[];
}

const SCOPES = ['contents', 'pull_requests', 'issues', 'checks', 'statuses', 'actions', 'deployments', 'workflows'];

export const permissionsAt = (level: Level): Permissions => ({
  metadata: 'read',
  ...Object.fromEntries(SCOPES.map((scope) => [scope, level])),
});

export const permits = (permissions: Permissions, scope: string, level: Level) =>
  permissions[scope] === 'write' || permissions[scope] === level;

const claimsSchema = z.object({ iss: z.coerce.string(), iat: z.number(), exp: z.number() });
const encoded = (value: unknown) => Buffer.from(JSON.stringify(value)).toString('base64url');

export class Credentials {
  readonly #appId = '4242';
  readonly #tokens = new Map<string, Credential>();
  #privateKey: string | undefined;

  get app(): { id: string; privateKey: string } {
    this.#privateKey ??= generateKeyPairSync('rsa', { modulusLength: 2048 })
      .privateKey.export({ type: 'pkcs1', format: 'pem' })
      .toString();
    return { id: this.#appId, privateKey: this.#privateKey };
  }

  find(token: string): Credential | undefined {
    const credential = this.#tokens.get(token);
    return credential && credential.expiresAt > Date.now() ? credential : undefined;
  }

  revoke(token: string): void {
    this.#tokens.delete(token);
  }

  issuePersonal(login: string, options: PersonalTokenOptions): string {
    const { access = 'write', fineGrained, workflows = true, repositories } = options;
    const token = fineGrained
      ? `github_pat_${randomBytes(11).toString('hex')}_${randomBytes(30).toString('hex').slice(1)}`
      : `ghp_${randomBytes(18).toString('hex')}`;
    this.#tokens.set(token, {
      kind: fineGrained ? 'fine-grained' : 'classic',
      login,
      permissions: { ...permissionsAt(access), ...(!workflows && { workflows: 'read' }) },
      covers: (repository) => repositories?.some((name) => sameName(name, repository.name)) ?? true,
      expiresAt: Number.POSITIVE_INFINITY,
    });
    return token;
  }

  issueInstallation(grant: Omit<Credential, 'kind' | 'login'>): string {
    const claims = {
      aud: 'installation',
      exp: Math.floor(grant.expiresAt / 1000),
      jti: randomBytes(16).toString('hex'),
    };
    const jwt = [encoded({ alg: 'RS256', typ: 'JWT' }), encoded(claims), randomBytes(256).toString('base64url')];
    const token = `ghs_${this.#appId}_${jwt.join('.')}`;
    this.#tokens.set(token, { kind: 'installation', login: 'beavers[bot]', ...grant });
    return token;
  }

  /** Throws GitHub's refusal unless the App signed this JWT, and for no more than ten minutes. */
  verifyAppJwt(jwt = ''): void {
    const [header, payload = '', signature = ''] = jwt.split('.');
    const undecodable = refusal(401, 'A JSON web token could not be decoded');
    let claims: z.infer<typeof claimsSchema>;
    try {
      claims = claimsSchema.parse(JSON.parse(Buffer.from(payload, 'base64url').toString()));
    } catch {
      throw undecodable;
    }
    if (claims.iss !== this.#appId) throw refusal(404, 'Integration not found');
    const key = createPublicKey(this.app.privateKey);
    if (!verify('sha256', Buffer.from(`${header}.${payload}`), key, Buffer.from(signature, 'base64url'))) {
      throw undecodable;
    }
    const now = Date.now() / 1000;
    if (claims.iat > now || claims.exp <= now || claims.exp > now + 600) {
      throw refusal(401, 'The JSON web token is not valid at this time');
    }
  }
}

/** The token in a Bearer, token or Basic `Authorization` header. */
export function presentedToken(header: string | undefined): string | undefined {
  if (header === undefined) return undefined;
  const [scheme = '', value = ''] = header.split(' ');
  if (scheme.toLowerCase() !== 'basic') return value;
  const [user, password] = Buffer.from(value, 'base64').toString().split(':');
  return password || user;
}

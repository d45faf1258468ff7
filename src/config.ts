import { resolve } from 'node:path';
import { type ModelSetting, modelSettings } from './model-settings.ts';
import type { Policy } from './policy.ts';
import type { RepositoryList } from './reading/catalog.ts';
import { privateSources, spellingsOf } from './registry-settings.ts';
import { parseRepositoryList } from './repository-list.ts';
import { sanitise } from './secrets/sanitise.ts';
import { Environment } from './setup/environment.ts';
import { type HomeFiles, homeOf, readHomeFiles, withHome } from './setup/home-files.ts';
import { SECRETS, type Variables } from './setup/variables.ts';
import { slackUserId } from './slack-ids.ts';
import { messageOf } from './text.ts';

function demandHomeFiles(home: string): HomeFiles {
  const files = readHomeFiles(home);
  for (const doubt of files.doubts) process.stderr.write(`Warning: ${sanitise(doubt)}\n`);
  if (files.faults.length > 0) throw new Error(files.faults.join('\n'));
  return files;
}

/** What each setting means. One is demanded only by the method that returns it, so a command needs only its own. */
export class Config extends Environment {
  readonly policy: Policy;

  constructor(
    environment: Variables,
    files: Pick<HomeFiles, 'saved' | 'policy'> = demandHomeFiles(homeOf(environment)),
  ) {
    super(environment, files.saved);
    this.policy = files.policy;
  }

  get secrets(): string[] {
    const ofRegistries = this.policy.registries.flatMap(({ token_env, user }) => {
      const token = token_env && this.optional(token_env);
      return token ? spellingsOf(token, user) : [];
    });
    const ofSources = Object.values(this.policy.sources).flatMap(({ token_env }) => token_env ?? []);
    return [...[...SECRETS, ...ofSources].flatMap((name) => this.optional(name) ?? []), ...ofRegistries];
  }

  registries() {
    // GitHub Packages takes the GitHub token.
    const ownKeys = SECRETS.filter((name) => name !== 'GITHUB_TOKEN').flatMap((name) => this.optional(name) ?? []);
    return privateSources(this.policy.registries, (name, fix) => this.variable(name, fix), ownKeys);
  }

  /** Undefined when state is in SQLite, and this is the only replica. */
  databaseUrl(): string | undefined {
    const url = this.optional('BEAVERS_DATABASE_URL');
    if (url === undefined || /^postgres(ql)?:\/\//i.test(url)) return url;
    throw new Error('BEAVERS_DATABASE_URL must start with postgres://. Unset it to use SQLite.');
  }

  /** Where models are downloaded from, in the variables that Hugging Face's own clients read. */
  modelHub() {
    return { url: this.url('HF_ENDPOINT'), token: this.optional('HF_TOKEN') };
  }

  concurrency(): number {
    return this.integer('BEAVERS_CONCURRENCY', 4, 1, 256);
  }

  address(): { host: string; port: number } {
    return { host: this.optional('BEAVERS_HOST') ?? '127.0.0.1', port: this.integer('PORT', 8377, 0, 65_535) };
  }

  /** The address at which people's browsers reach this server, if that is not the one that it listens on. */
  publicOrigin(): string | undefined {
    const given = this.optional('BEAVERS_PUBLIC_URL');
    if (given === undefined) return undefined;
    const url = /^https?:\/\//i.test(given) ? URL.parse(given) : null;
    if (url && url.href.replace(/\/(dashboard\/?)?$/, '') === url.origin) return url.origin;
    throw new Error('BEAVERS_PUBLIC_URL must be an address with no path, such as https://beavers.example.com.');
  }

  requiresVolume(): boolean {
    const value = this.optional('BEAVERS_VOLUME')?.toLowerCase() ?? 'optional';
    if (value === 'required' || value === 'optional') return value === 'required';
    throw new Error(`BEAVERS_VOLUME is "${value}". Set it to required or optional.`);
  }

  webhookSecret(): string | undefined {
    return this.optional('GITHUB_WEBHOOK_SECRET');
  }

  /** By the name of the source. */
  hookTokens(): Map<string, string> {
    const tokens = new Map<string, string>();
    for (const [source, { token_env: name }] of Object.entries(this.policy.sources)) {
      if (!name) continue;
      const fix = `[sources.${source}] needs a token of 12 or more characters, such as from openssl rand -hex 24`;
      const token = this.variable(name, fix);
      if (!/^\S{12,}$/.test(token)) throw new Error(`${name} is too short, or has a space. ${fix}.`);
      tokens.set(source, token);
    }
    return tokens;
  }

  get listsRepositories(): boolean {
    return this.has('BEAVERS_REPOS');
  }

  repositories(): RepositoryList {
    const fix = 'List what Beavers may use, such as acme/api,acme/web or a local folder';
    const entries = this.variable('BEAVERS_REPOS', fix).split(/[,\n]/);
    const list = parseRepositoryList(entries, this.has('GITHUB_TOKEN') || this.has('GITHUB_APP_ID'));
    if (list.hosted.length + list.folders.length === 0) throw new Error(`BEAVERS_REPOS lists nothing. ${fix}.`);
    return list;
  }

  github() {
    const apiUrl = this.url('GITHUB_API_URL');
    if (!this.has('GITHUB_APP_ID') && !this.has('GITHUB_APP_PRIVATE_KEY')) {
      const token = this.variable('GITHUB_TOKEN', 'Give a GitHub token, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY');
      return { apiUrl, auth: { kind: 'token', token } as const };
    }
    const appId = this.variable('GITHUB_APP_ID', "Copy the App ID from the GitHub App's settings");
    const key = this.variable('GITHUB_APP_PRIVATE_KEY', "Give the text of the GitHub App's .pem file");
    return { apiUrl, auth: { kind: 'app', appId, privateKey: key.replaceAll('\\n', '\n') } as const };
  }

  /** Undefined when sandboxes are local. */
  e2b() {
    const apiKey = this.optional('E2B_API_KEY');
    if (!apiKey) return undefined;
    const [apiUrl, sandboxUrl] = [this.url('E2B_API_URL'), this.url('E2B_SANDBOX_URL')];
    return {
      apiKey,
      apiUrl,
      sandboxUrl,
      domain: this.optional('E2B_DOMAIN'),
      template: this.policy.sandbox.template,
    };
  }

  signingKey(): string | undefined {
    const path = this.optional('BEAVERS_SIGNING_KEY');
    if (path?.includes('PRIVATE KEY'))
      throw new Error("BEAVERS_SIGNING_KEY holds a key's text. Set it to the path of the key's file.");
    return path && resolve(this.home, withHome(path));
  }

  get servesSlack(): boolean {
    return this.has('SLACK_BOT_TOKEN') || this.has('SLACK_APP_TOKEN');
  }

  slackToken(name: 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN'): string {
    const [prefix, fix] =
      name === 'SLACK_BOT_TOKEN'
        ? ['xoxb-', "Copy the Bot User OAuth Token from the Slack app's OAuth & Permissions page"]
        : ['xapp-', "Make an app-level token with connections:write on the Slack app's Basic Information page"];
    const token = this.variable(name, fix);
    const swapped = /^(xoxb|xapp)-/.test(token) ? ", and holds the app's other token" : '';
    if (!token.startsWith(prefix)) throw new Error(`${name} must start with ${prefix}${swapped}. ${fix}.`);
    if (/[^!-~]/.test(token)) throw new Error(`${name} holds a space or a stray character. ${fix}.`);
    return token;
  }

  slackUrl(): string | undefined {
    return this.url('SLACK_API_URL')?.replace(/\/*$/, '/');
  }

  owner(): string {
    const id = slackUserId.safeParse(
      this.variable('BEAVERS_OWNER', 'Give the Slack member ID of whoever should see memory diffs'),
    );
    if (!id.success) throw new Error(`BEAVERS_OWNER ${id.error.issues[0]?.message}.`);
    return id.data;
  }

  model(wanted: ModelSetting) {
    return modelSettings(wanted, this, this.policy);
  }
}

/** Reports every missing or wrong setting at once, so that nobody has to find them one start at a time. */
export function demandAll(...reads: (() => unknown)[]): void {
  const problems = new Set<string>();
  for (const read of reads) {
    try {
      read();
    } catch (error) {
      problems.add(messageOf(error));
    }
  }
  if (problems.size > 0) throw new Error([...problems].join('\n'));
}

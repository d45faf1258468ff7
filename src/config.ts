import { resolve } from 'node:path';
import type { Policy } from './policy.ts';
import type { RepositoryList } from './reading/catalog.ts';
import { privateSources, spellingsOf } from './registry-settings.ts';
import { parseRepositoryList } from './repository-list.ts';
import { sanitise } from './secrets/sanitise.ts';
import { envFileIn, type HomeFiles, homeOf, readHomeFiles, withHome } from './setup/home-files.ts';
import { nearest } from './setup/nearest.ts';
import { SECRETS, type Variables } from './setup/variables.ts';
import { slackUserId } from './slack-ids.ts';
import { messageOf } from './text.ts';

export type ModelSetting = 'BEAVERS_MODEL' | 'BEAVERS_CODER_MODEL' | 'BEAVERS_CURATOR_MODEL';

const PROVIDERS = ['anthropic', 'openai', 'openai-compatible'] as const;
export const DEFAULT_MODELS = { ANTHROPIC_API_KEY: 'anthropic/claude-sonnet-4-6', OPENAI_API_KEY: 'openai/gpt-5.4' };

function modelMeant(name: string): string {
  const [model = '', prefix = ''] = name.split(/[/:]/, 2).reverse();
  const guess = nearest(prefix, PROVIDERS);
  const provider = guess?.close ? guess.name : /^claude/i.test(model) ? 'anthropic' : /^gpt/i.test(model) && 'openai';
  return provider && model ? `Did you mean ${provider}/${model}? ` : '';
}

function demandHomeFiles(home: string): HomeFiles {
  const files = readHomeFiles(home);
  for (const doubt of files.doubts) process.stderr.write(`Warning: ${sanitise(doubt)}\n`);
  if (files.faults.length > 0) throw new Error(files.faults.join('\n'));
  return files;
}

/** The environment and the two files in the home, read once. A setting is demanded only by the method that returns it. */
export class Config {
  readonly home: string;
  readonly policy: Policy;
  readonly #values = new Map<string, string>();

  constructor(
    environment: Variables,
    files: Pick<HomeFiles, 'saved' | 'policy'> = demandHomeFiles(homeOf(environment)),
  ) {
    this.home = homeOf(environment);
    this.policy = files.policy;
    for (const [name, value] of [...Object.entries(files.saved), ...Object.entries(environment)]) {
      if (value?.trim()) this.#values.set(name, value.trim());
    }
  }

  get secrets(): string[] {
    const ofRegistries = this.policy.registries.flatMap(({ token_env, user }) => {
      const token = token_env && this.#values.get(token_env);
      return token ? spellingsOf(token, user) : [];
    });
    const ofSources = Object.values(this.policy.sources).flatMap(({ token_env }) => token_env ?? []);
    return [...[...SECRETS, ...ofSources].flatMap((name) => this.#values.get(name) ?? []), ...ofRegistries];
  }

  registries() {
    // GitHub Packages takes the GitHub token.
    const ownKeys = SECRETS.filter((name) => name !== 'GITHUB_TOKEN').flatMap((name) => this.#values.get(name) ?? []);
    return privateSources(this.policy.registries, (name, fix) => this.#required(name, fix), ownKeys);
  }

  /** A variable that `beavers.toml` names, such as the token of a server. */
  variable(name: string, fix: string): string {
    return this.#required(name, fix);
  }

  optional(name: string): string | undefined {
    return this.#values.get(name);
  }

  /** Every variable that starts like this. */
  variables(prefix: string): Record<string, string> {
    return Object.fromEntries(this.#values.entries().filter(([name]) => name.startsWith(prefix)));
  }

  /** Undefined when state is in SQLite, and this is the only replica. */
  databaseUrl(): string | undefined {
    const url = this.#values.get('BEAVERS_DATABASE_URL');
    if (url === undefined || /^postgres(ql)?:\/\//i.test(url)) return url;
    throw new Error('BEAVERS_DATABASE_URL must start with postgres://. Unset it to use SQLite.');
  }

  /** Where models are downloaded from, in the variables that Hugging Face's own clients read. */
  modelHub() {
    return { url: this.#url('HF_ENDPOINT'), token: this.#values.get('HF_TOKEN') };
  }

  concurrency(): number {
    return this.#integer('BEAVERS_CONCURRENCY', 4, 1, 256);
  }

  address(): { host: string; port: number } {
    return { host: this.#values.get('BEAVERS_HOST') ?? '127.0.0.1', port: this.#integer('PORT', 8377, 0, 65_535) };
  }

  webhookSecret(): string | undefined {
    return this.#values.get('GITHUB_WEBHOOK_SECRET');
  }

  /** By the name of the source. */
  hookTokens(): Map<string, string> {
    const tokens = new Map<string, string>();
    for (const [source, { token_env: name }] of Object.entries(this.policy.sources)) {
      if (!name) continue;
      const fix = `[sources.${source}] needs a token of 12 or more characters, such as from openssl rand -hex 24`;
      const token = this.#required(name, fix);
      if (!/^\S{12,}$/.test(token)) throw new Error(`${name} is too short, or has a space. ${fix}.`);
      tokens.set(source, token);
    }
    return tokens;
  }

  get listsRepositories(): boolean {
    return this.#values.has('BEAVERS_REPOS');
  }

  repositories(): RepositoryList {
    const fix = 'List what Beavers may use, such as acme/api,acme/web or a local folder';
    const entries = this.#required('BEAVERS_REPOS', fix).split(/[,\n]/);
    const list = parseRepositoryList(entries, this.#values.has('GITHUB_TOKEN') || this.#values.has('GITHUB_APP_ID'));
    if (list.hosted.length + list.folders.length === 0) throw new Error(`BEAVERS_REPOS lists nothing. ${fix}.`);
    return list;
  }

  github() {
    const apiUrl = this.#url('GITHUB_API_URL');
    if (!this.#values.has('GITHUB_APP_ID') && !this.#values.has('GITHUB_APP_PRIVATE_KEY')) {
      const token = this.#required('GITHUB_TOKEN', 'Give a GitHub token, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY');
      return { apiUrl, auth: { kind: 'token', token } as const };
    }
    const appId = this.#required('GITHUB_APP_ID', "Copy the App ID from the GitHub App's settings");
    const key = this.#required('GITHUB_APP_PRIVATE_KEY', "Give the text of the GitHub App's .pem file");
    return { apiUrl, auth: { kind: 'app', appId, privateKey: key.replaceAll('\\n', '\n') } as const };
  }

  /** Undefined when sandboxes are local. */
  e2b() {
    const apiKey = this.#values.get('E2B_API_KEY');
    if (!apiKey) return undefined;
    const [apiUrl, sandboxUrl] = [this.#url('E2B_API_URL'), this.#url('E2B_SANDBOX_URL')];
    return {
      apiKey,
      apiUrl,
      sandboxUrl,
      domain: this.#values.get('E2B_DOMAIN'),
      template: this.policy.sandbox.template,
    };
  }

  signingKey(): string | undefined {
    const path = this.#values.get('BEAVERS_SIGNING_KEY');
    if (path?.includes('PRIVATE KEY'))
      throw new Error("BEAVERS_SIGNING_KEY holds a key's text. Set it to the path of the key's file.");
    return path && resolve(this.home, withHome(path));
  }

  get servesSlack(): boolean {
    return this.#values.has('SLACK_BOT_TOKEN') || this.#values.has('SLACK_APP_TOKEN');
  }

  slackToken(name: 'SLACK_BOT_TOKEN' | 'SLACK_APP_TOKEN'): string {
    const [prefix, fix] =
      name === 'SLACK_BOT_TOKEN'
        ? ['xoxb-', "Copy the Bot User OAuth Token from the Slack app's OAuth & Permissions page"]
        : ['xapp-', "Make an app-level token with connections:write on the Slack app's Basic Information page"];
    const token = this.#required(name, fix);
    const swapped = /^(xoxb|xapp)-/.test(token) ? ", and holds the app's other token" : '';
    if (!token.startsWith(prefix)) throw new Error(`${name} must start with ${prefix}${swapped}. ${fix}.`);
    if (/[^!-~]/.test(token)) throw new Error(`${name} holds a space or a stray character. ${fix}.`);
    return token;
  }

  slackUrl(): string | undefined {
    return this.#url('SLACK_API_URL')?.replace(/\/*$/, '/');
  }

  owner(): string {
    const id = slackUserId.safeParse(
      this.#required('BEAVERS_OWNER', 'Give the Slack member ID of whoever should see memory diffs'),
    );
    if (!id.success) throw new Error(`BEAVERS_OWNER ${id.error.issues[0]?.message}.`);
    return id.data;
  }

  model(wanted: ModelSetting) {
    const setting = this.#values.has(wanted) ? wanted : 'BEAVERS_MODEL';
    const byKey = Object.entries(DEFAULT_MODELS).find(([key]) => this.#values.has(key))?.[1];
    const name = this.#values.get(setting) ?? byKey;
    if (!name) {
      throw new Error(
        `No model is set. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, and choose one with BEAVERS_MODEL, ${this.#where}. Or run: beavers init`,
      );
    }
    const prefix = /^([^/]+)\/./.exec(name)?.[1]?.toLowerCase();
    const known = PROVIDERS.find((provider) => provider === prefix);
    // Any other prefix, such as ollama, names a compatible server, but only if there is an address for one.
    const provider = known ?? (prefix && this.#values.has('OPENAI_BASE_URL') ? 'openai-compatible' : undefined);
    if (!provider) {
      throw new Error(
        `${setting} is "${name}". ${modelMeant(name)}Write provider/model, with one of ${PROVIDERS.join(', ')}. The last needs OPENAI_BASE_URL.`,
      );
    }
    const family = provider === 'anthropic' ? 'ANTHROPIC' : 'OPENAI';
    const baseUrl = this.#url(`${family}_BASE_URL`);
    // Codex can use a saved login instead.
    const forCodex = wanted === 'BEAVERS_CODER_MODEL' && this.policy.coder === 'codex';
    const keyless = family === 'OPENAI' && (forCodex || baseUrl !== undefined || provider === 'openai-compatible');
    const apiKey = keyless
      ? this.#values.get('OPENAI_API_KEY')
      : this.#required(`${family}_API_KEY`, `${name} needs it`);
    const listed = this.policy.prices[name];
    const price = listed && {
      input: listed.input,
      output: listed.output,
      cacheRead: listed.cache_read,
      cacheWrite: listed.cache_write,
    };
    return { name, setting, provider, apiKey, baseUrl, price };
  }

  get #where(): string {
    return `in the environment or in ${envFileIn(this.home)}`;
  }

  #required(name: string, fix: string): string {
    const value = this.#values.get(name);
    if (!value) throw new Error(`${name} is not set. ${fix}: set it ${this.#where}.`);
    return value;
  }

  #integer(name: string, fallback: number, least: number, most: number): number {
    const value = Number(this.#values.get(name) ?? fallback);
    if (Number.isInteger(value) && value >= least && value <= most) return value;
    throw new Error(`${name} is "${this.#values.get(name)}". Set it to a whole number from ${least} to ${most}.`);
  }

  #url(name: string): string | undefined {
    const value = this.#values.get(name);
    if (value === undefined || (/^https?:\/\//i.test(value) && URL.canParse(value))) return value;
    throw new Error(`${name} is not an address. It must start with https:// or http://.`);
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

import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'smol-toml';
import type { Launch } from '../coder-cli/cli.ts';
import { messageOf, quote } from '../coder-cli/explain.ts';
import { environmentOf, layoutOf } from '../coder-cli/process.ts';
import { type CoderSettings, splitModelName } from '../coder-cli/settings.ts';

type Model = CoderSettings['model'];

const OFF = { enabled: false };

const NOTHING_OF_ITS_OWN = {
  web_search: 'disabled',
  agents: OFF,
  tools: { experimental_request_user_input: OFF, update_plan: OFF },
  skills: { include_instructions: false, bundled: OFF },
  cloud: { skills: OFF },
  project_doc_max_bytes: 0,
  project_root_markers: [],
  include_environment_context: false,
  include_permissions_instructions: false,
  include_apps_instructions: false,
  include_collaboration_mode_instructions: false,
  check_for_update_on_startup: false,
  analytics: OFF,
  feedback: OFF,
  otel: { metrics_exporter: 'none' },
};

/** A model's entry in the catalogue switches tools on, whatever the features say. */
const NO_MODEL_TOOLS = {
  tool_mode: 'direct',
  apply_patch_tool_type: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
  multi_agent_version: null,
};

export const codexHome = (folder: string) => join(layoutOf(folder).home, '.codex');

/** A server that is merely compatible never sees the login. */
export const usesLogin = (model: Model) => !model.apiKey && splitModelName(model).provider === 'openai';

export async function writeConfig(model: Model, launch: Launch): Promise<void> {
  const home = codexHome(launch.folder);
  await mkdir(home, { mode: 0o700 });
  const [features, catalogue] = await Promise.all([everyFeatureOff(launch), catalogueWithoutTools(launch)]);
  const cataloguePath = join(home, 'catalogue.json');
  const { provider, id } = splitModelName(model);
  const config = {
    ...NOTHING_OF_ITS_OWN,
    features,
    model: id,
    model_catalog_json: cataloguePath,
    // The shell has bounded each result already.
    tool_output_token_limit: 50_000,
    cli_auth_credentials_store: 'file',
    chatgpt_base_url: model.baseUrl ? new URL('/backend-api', model.baseUrl).href : undefined,
    model_provider: 'beavers',
    model_providers: {
      beavers: {
        // Codex uses OpenAI's extensions only with a provider of this name.
        name: provider === 'openai' ? 'OpenAI' : provider,
        base_url: model.baseUrl || undefined,
        env_key: model.apiKey ? 'OPENAI_API_KEY' : undefined,
        requires_openai_auth: usesLogin(model),
      },
    },
  };
  await writeFile(cataloguePath, catalogue, { mode: 0o600 });
  await writeFile(join(home, 'config.toml'), stringify(config), { mode: 0o600 });
}

/** Codex names its own features, so that none can be missed. */
async function everyFeatureOff(launch: Launch): Promise<Record<string, false>> {
  const rows = (await ask(launch, ['features', 'list'])).split('\n').map((row) => row.trim().split(/\s+/));
  const on = rows.filter((row) => row.at(-1) === 'true' && row[1] !== 'removed');
  return Object.fromEntries(on.map(([name]) => [name, false]));
}

async function catalogueWithoutTools(launch: Launch): Promise<string> {
  const { models } = JSON.parse(await ask(launch, ['debug', 'models', '--bundled'])) as { models: object[] };
  return JSON.stringify({ models: models.map((entry) => ({ ...entry, ...NO_MODEL_TOOLS })) });
}

async function ask({ program, folder }: Launch, args: string[]): Promise<string> {
  const options = { cwd: layoutOf(folder).work, env: environmentOf(folder), maxBuffer: 16_000_000, timeout: 60_000 };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    const said = quote(error.stderr || messageOf(error));
    throw new Error(
      `Codex does not run: ${said}. Delete its folder in BEAVERS_HOME/coders to have it installed again.`,
    );
  });
  return stdout;
}

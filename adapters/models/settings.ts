/** Dollars per million tokens. A cache price that is left out is the input price. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

export interface ModelSettings {
  /** `provider/model`. The model part may hold slashes and colons. */
  name: string;
  /** The variable that named the model, for messages. */
  setting: string;
  provider: 'anthropic' | 'openai' | 'openai-compatible';
  apiKey?: string;
  baseUrl?: string;
  price?: Price;
}

/** The settings with every default filled in, so that no SDK looks for one in the environment. */
export interface Target extends ModelSettings {
  modelId: string;
  /** Empty when there is none. */
  apiKey: string;
  /** With its version, without a trailing slash. */
  baseUrl: string;
  /** Whether the server is Anthropic's or OpenAI's own. */
  firstParty: boolean;
  keySetting: string;
  urlSetting: string;
}

const ANTHROPIC = {
  url: 'https://api.anthropic.com/v1',
  keySetting: 'ANTHROPIC_API_KEY',
  urlSetting: 'ANTHROPIC_BASE_URL',
};
const OPENAI = { url: 'https://api.openai.com/v1', keySetting: 'OPENAI_API_KEY', urlSetting: 'OPENAI_BASE_URL' };

export function resolveTarget(settings: ModelSettings): Target {
  const { name, setting, provider } = settings;
  const { url: ownUrl, keySetting, urlSetting } = provider === 'anthropic' ? ANTHROPIC : OPENAI;
  const modelId = /^[^/]+\/(.+)$/.exec(name)?.[1];
  if (!modelId) throw new Error(`${setting} must have the form provider/model, not "${name}".`);
  if (provider === 'openai-compatible' && !settings.baseUrl) {
    throw new Error(`${setting} names an OpenAI-compatible model. Set ${urlSetting} to its server's address.`);
  }
  const url = URL.parse(settings.baseUrl || ownUrl);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Error(`${urlSetting} must be an address that starts with http:// or https://.`);
  }
  // OpenAI's regional hosts are subdomains of its main one.
  const firstParty = `.${url.host}`.endsWith(`.${new URL(ownUrl).host}`);
  const given = url.href.replace(/\/+$/, '');
  const baseUrl = provider === 'anthropic' || firstParty ? `${given.replace(/\/v1$/, '')}/v1` : given;
  return { ...settings, modelId, apiKey: settings.apiKey ?? '', baseUrl, firstParty, keySetting, urlSetting };
}

/** The flag for each setting of `init`. A name in capitals is a variable of `.env`; the others are lists in `beavers.toml`. */
export const FLAGS = {
  SLACK_BOT_TOKEN: ['--slack-bot-token <token>', 'starts with xoxb-'],
  SLACK_APP_TOKEN: ['--slack-app-token <token>', 'starts with xapp-'],
  SLACK_API_URL: ['--slack-api-url <url>', "if not Slack's own"],
  GITHUB_TOKEN: ['--github-token <token>', 'a personal token'],
  GITHUB_APP_ID: ['--github-app-id <id>', 'a GitHub App, in place of a token'],
  GITHUB_APP_PRIVATE_KEY: ['--github-app-key <file>', "the App's .pem file"],
  GITHUB_API_URL: ['--github-api-url <url>', 'for GitHub Enterprise Server'],
  BEAVERS_REPOS: ['--repos <list>', 'owner/name, owner/* or folders'],
  BEAVERS_MODEL: ['--model <name>', 'provider/model'],
  ANTHROPIC_API_KEY: ['--anthropic-api-key <key>', 'for an anthropic/ model'],
  ANTHROPIC_BASE_URL: ['--anthropic-base-url <url>', "if not Anthropic's own"],
  OPENAI_API_KEY: ['--openai-api-key <key>', 'for any other model'],
  OPENAI_BASE_URL: ['--openai-base-url <url>', 'a compatible server, such as Ollama'],
  BEAVERS_OWNER: ['--owner <id>', 'a Slack member ID'],
  'access.people': ['--people <ids>', 'who may use it: member IDs, or "everyone" (the default)'],
  approvers: ['--approvers <ids>', 'who may approve besides the owner: member IDs, or "everyone"'],
} as const;

export type Setting = keyof typeof FLAGS;
export type Values = Partial<Record<Setting, string>>;

export const SETTINGS = Object.keys(FLAGS) as Setting[];
export const isVariable = (setting: string): boolean => setting === setting.toUpperCase();
export const flagOf = (setting: Setting): string => FLAGS[setting][0].replace(/ .*/, '');

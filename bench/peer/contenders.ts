import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SHOP } from '../../standins/sample-repository.ts';
import type { World } from '../../standins/world.ts';
import { BIN } from '../measure.ts';

export interface Contender {
  name: string;
  /** Sets it up, which is not timed, and returns what starts it. */
  prepare(world: World): () => ChildProcess;
}

const MODEL = 'anthropic/claude-sonnet-4-6';
const GATEWAY_PORT = 18_789;
// A group of its own, so that all of its processes can be counted and ended.
const ALONE = { detached: true, stdio: 'ignore' } as const;

export const beavers: Contender = {
  name: 'Beavers',
  prepare(world) {
    world.addRepository('acme/shop', SHOP);
    const env = { PATH: process.env.PATH, ...world.environment, BEAVERS_MODEL: MODEL, BEAVERS_REPOS: 'acme/shop' };
    return () => spawn(process.execPath, [BIN, 'serve'], { ...ALONE, env });
  },
};

/** `folder` has it in node_modules, and in state/ its Slack plugin. */
export function openClaw(folder: string): Contender {
  const programs = join(folder, 'node_modules/.bin');
  if (!existsSync(join(programs, 'openclaw')) || !existsSync(join(folder, 'state')))
    throw new Error(`${folder} lacks node_modules/.bin/openclaw or state/. docs/performance.md says what it needs.`);
  const { version } = JSON.parse(readFileSync(join(folder, 'node_modules/openclaw/package.json'), 'utf8'));
  return {
    name: `OpenClaw ${version}`,
    prepare({ folder: home, model, environment }) {
      const file = join(home, '.openclaw/openclaw.json');
      cpSync(join(folder, 'state'), join(home, '.openclaw'), { recursive: true, verbatimSymlinks: true });
      const settings = {
        ...(existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {}),
        gateway: { mode: 'local', bind: 'loopback', port: GATEWAY_PORT, auth: { mode: 'token', token: randomUUID() } },
        agents: { defaults: { model: { primary: MODEL } } },
        models: { catalogRefresh: { enabled: false }, providers: { anthropic: { baseUrl: model.url, models: [] } } },
        channels: { slack: { enabled: true, groupPolicy: 'open' } },
        ...{ update: { checkOnStart: false }, telemetry: { enabled: false }, discovery: { mdns: { mode: 'off' } } },
      };
      writeFileSync(file, JSON.stringify(settings));
      const { SLACK_BOT_TOKEN, SLACK_APP_TOKEN, SLACK_API_URL, ANTHROPIC_API_KEY } = environment;
      const env = {
        PATH: `${programs}:${process.env.PATH}`,
        HOME: home,
        SLACK_BOT_TOKEN,
        SLACK_APP_TOKEN,
        SLACK_API_URL,
        ANTHROPIC_API_KEY,
      };
      return () => spawn(join(programs, 'openclaw'), ['gateway'], { ...ALONE, env, cwd: home });
    },
  };
}

import type { Coder } from '../../ports/coder.ts';
import type { Launch } from '../coder-cli/cli.ts';
import { explainFailure, type ModelFailure } from '../coder-cli/explain.ts';
import { cliCoder } from '../coder-cli/index.ts';
import { type CoderSettings, splitModelName } from '../coder-cli/settings.ts';
import { usesLogin, writeConfig } from './config.ts';
import { savedLogin } from './login.ts';
import { CODEX } from './pin.ts';
import { startSession } from './session.ts';
import { withSharedLogin } from './shared-login.ts';

export function codexCoder(settings: CoderSettings, shared?: Parameters<typeof withSharedLogin>[2]): Coder {
  const { model } = settings;
  const login = savedLogin(settings);
  const needsLogin = usesLogin(model);

  function check(): void {
    const { provider } = splitModelName(model);
    if (provider === 'anthropic') {
      throw new Error(`Codex cannot use ${model.name}. Set BEAVERS_CODER_MODEL to an openai/ model.`);
    }
    if (provider !== 'openai' && !model.baseUrl) {
      throw new Error(`Codex does not know where ${model.name} is served. Set OPENAI_BASE_URL.`);
    }
    if (needsLogin) login.check();
  }

  function explain(failure: ModelFailure): string {
    return needsLogin && failure.status === 401 ? login.refused : explainFailure(model, 'OPENAI', failure);
  }

  async function start(launch: Launch) {
    await writeConfig(model, launch);
    if (needsLogin) login.restore(launch.folder);
    return startSession(model, launch, explain);
  }

  // A refresh token works once, so two processes must never hold the same login.
  const coder = cliCoder({ pin: CODEX, check, runsAlone: needsLogin, salvage: login.saveBack, start }, settings);
  return needsLogin && shared ? withSharedLogin(coder, settings.home, shared) : coder;
}

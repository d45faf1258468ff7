import type { Coder } from '../../ports/coder.ts';
import { cliCoder } from '../coder-cli/index.ts';
import { type CoderSettings, splitModelName } from '../coder-cli/settings.ts';
import { CLAUDE_CODE } from './pin.ts';
import { startSession } from './session.ts';

export function claudeCodeCoder(settings: CoderSettings): Coder {
  const { model } = settings;

  function check(): void {
    if (splitModelName(model).provider !== 'anthropic') {
      throw new Error(`Claude Code cannot use ${model.name}. Set BEAVERS_CODER_MODEL to an anthropic/ model.`);
    }
    if (!model.apiKey) {
      throw new Error(
        "Claude Code needs an API key: Anthropic's terms do not let another product use a Claude subscription. Set ANTHROPIC_API_KEY.",
      );
    }
  }

  return cliCoder(
    { pin: CLAUDE_CODE, check, runsAlone: false, start: (launch) => startSession(model, launch) },
    settings,
  );
}

import type { Pin } from '../coder-cli/install.ts';

export const CODEX: Pin = {
  id: 'codex',
  title: 'Codex',
  package: '@openai/codex',
  version: '0.177.4',
  program: '@openai/codex-*/vendor/*/bin/codex',
};

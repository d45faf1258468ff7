import type { Pin } from '../coder-cli/install.ts';

export const CLAUDE_CODE: Pin = {
  id: 'claude-code',
  title: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  version: '2.1.358',
  program: '@anthropic-ai/claude-code-*/claude',
};

import { sanitise } from '../secrets/sanitise.ts';
import type { Finding } from '../setup/finding.ts';

export type { Finding };

const MARKS = { ok: '✓', warning: '!', failed: '✗', skipped: '-' };

/** Further lines are indented, so that none can pose as a finding of its own. */
export const renderFindings = (findings: Finding[]): string =>
  sanitise(
    findings
      .map(({ name, status, detail }) => `${MARKS[status]} ${`${name}: ${detail}`.replaceAll('\n', '\n  ')}`)
      .join('\n'),
  );

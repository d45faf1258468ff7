import { sanitise } from '../secrets/sanitise.ts';

/** One line of `beavers doctor`. Anything but `ok` names its fix. */
export interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  detail: string;
}

const MARKS = { ok: '✓', warning: '!', failed: '✗' };

export const renderFindings = (findings: Finding[]): string =>
  sanitise(findings.map(({ name, status, detail }) => `${MARKS[status]} ${name}: ${detail}`).join('\n'));

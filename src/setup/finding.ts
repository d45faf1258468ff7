import type { SettingCheck } from '../../ports/check.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { messageOf } from '../text.ts';

/** One line of `beavers doctor`. A warning or a failure names its fix. `skipped` is a part that is not set up. */
export interface Finding {
  name: string;
  status: 'ok' | 'warning' | 'failed' | 'skipped';
  detail: string;
  /** The service did not answer, so the setting may well be right. */
  unreachable?: true;
}

export const ok = (name: string, detail: string): Finding => ({ name, status: 'ok', detail });
export const warning = (name: string, detail: string): Finding => ({ name, status: 'warning', detail });
export const failed = (name: string, detail: string): Finding => ({ name, status: 'failed', detail });
export const skipped = (name: string, detail: string): Finding => ({ name, status: 'skipped', detail });
export const isFailure = ({ status }: Finding): boolean => status === 'failed';

export function findingOf(name: string, check: SettingCheck, whenOk = ''): Finding {
  if (check.status === 'ok') return ok(name, whenOk);
  return { ...failed(name, check.message), ...(check.status === 'unreachable' && { unreachable: true }) };
}

export type Check = () => Promise<Finding | Finding[]> | Finding | Finding[];

/** Whatever a check throws is its finding. */
export async function attempt(name: string, check: Check): Promise<Finding[]> {
  try {
    return [await check()].flat();
  } catch (error) {
    return [failed(name, messageOf(error))];
  }
}

export const redacted = (findings: Finding[], redactor: Redactor): Finding[] =>
  findings.map((finding) => ({
    ...finding,
    name: redactor.redactKnown(finding.name),
    detail: redactor.redactKnown(finding.detail),
  }));

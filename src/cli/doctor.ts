import { Config } from '../config.ts';
import { renderFindings } from './findings.ts';
import { checkMemory } from './memory/check.ts';

export async function doctor({ repo, json }: { repo?: string; json?: boolean }): Promise<number> {
  if (repo !== undefined) return (await import('./rehearse.ts')).rehearseRepository({ repo, json });
  const checks = await checkMemory(new Config(process.env));
  const ok = checks.every(({ status }) => status !== 'failed');
  console.log(json ? JSON.stringify({ ok, checks }) : renderFindings(checks));
  return ok ? 0 : 1;
}

import { checkCoder } from '../compose/checks.ts';
import { Config } from '../config.ts';
import { Redactor } from '../secrets/redactor.ts';
import { attempt, type Check, type Finding, failed, isFailure, redacted } from '../setup/finding.ts';
import { homeOf, readHomeFiles } from '../setup/home-files.ts';
import { counted } from '../text.ts';
import { renderFindings } from './findings.ts';
import { checkMemory } from './memory/check.ts';
import { note } from './note.ts';
import { examination } from './setup/examination.ts';

const QUIET_MS = 300;
const LONGEST_MS = 120_000;

function withDeadline(name: string, check: Check): Promise<Finding[]> {
  const late = failed(name, 'The check did not end in two minutes. Check the network, and run beavers doctor again.');
  return Promise.race([attempt(name, check), new Promise<Finding[]>((end) => setTimeout(end, LONGEST_MS, [late]))]);
}

function summary(findings: Finding[]): string {
  const failures = findings.filter(isFailure).length;
  const warnings = findings.filter(({ status }) => status === 'warning').length;
  const verdict = failures > 0 ? `${counted(failures, 'check')} failed` : 'Nothing failed';
  return `\n${verdict}${warnings > 0 ? `, with ${counted(warnings, 'warning')}` : ''}.`;
}

export async function doctor({ json }: { json?: boolean }): Promise<number> {
  const environment = process.env;
  const files = readHomeFiles(homeOf(environment));
  const config = new Config(environment, files);
  const redactor = new Redactor();
  for (const secret of config.secrets) redactor.learn(secret);

  // What the parts log while they are tried must not mix with the result.
  const print = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);

  const findings: Finding[] = [];
  async function report(name: string, pending: Promise<Finding[]>): Promise<void> {
    const progress = setTimeout(note, QUIET_MS, `Checking: ${name}…`);
    const found = redacted(await pending, redactor);
    clearTimeout(progress);
    findings.push(...found);
    if (!json && found.length > 0) print(`${renderFindings(found)}\n`);
  }

  const running = Object.entries(examination({ config, files, environment, redactor })).map(
    ([name, check]) => [name, withDeadline(name, check)] as const,
  );
  for (const [name, pending] of running) await report(name, pending);
  // Last and with no deadline, since each may download something, and one draws its own progress.
  const slow = { Coder: () => checkCoder(config), Memory: () => checkMemory(config) };
  for (const [name, check] of Object.entries(slow)) await report(name, attempt(name, check));

  process.stdout.write = print;
  const ok = !findings.some(isFailure);
  const checks = findings.map(({ name, status, detail }) => ({ name, status, detail }));
  console.log(json ? JSON.stringify({ ok, checks }) : summary(findings));
  return ok ? 0 : 1;
}

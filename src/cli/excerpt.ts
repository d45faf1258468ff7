import { createReadStream } from 'node:fs';
import { logExcerpt } from '../reading/forge-log.ts';
import { mask, Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';

const PATH = /^\/[a-z]+\/|\/[\w-]+\.[a-z]$/;
const PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path, or give - to read standard input.',
  EISDIR: 'it is a folder. Name the log files in it instead.',
  EACCES: 'permission was denied. Make it readable, or pipe it in and give -.',
};

function problemWith(file: string, error: unknown): string {
  const { code = '' } = error as NodeJS.ErrnoException;
  return oneLine(`Cannot read ${file}: ${PROBLEMS[code] ?? messageOf(error)}`);
}

/** Long paths can look random, and they say where the failure is. */
async function redact(text: string): Promise<string> {
  const findings = await new Redactor().find(text);
  return mask(
    text,
    findings.filter(({ certain, start, end }) => certain || !PATH.test(text.slice(start, end + 2))),
  );
}

export async function excerpt(files: string[], { json }: { json?: boolean }): Promise<number> {
  let exitCode = 0;
  for (const file of files) {
    try {
      const log = file === '-' ? process.stdin.setEncoding('utf8') : createReadStream(file, 'utf8');
      const text = await logExcerpt(log, { redact });
      const heading = files.length > 1 ? `==> ${oneLine(file)} <==\n` : '';
      console.log(json ? JSON.stringify({ file, excerpt: text }) : heading + text);
    } catch (error) {
      console.error(problemWith(file, error));
      exitCode = 1;
    }
  }
  return exitCode;
}

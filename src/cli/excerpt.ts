import { createReadStream } from 'node:fs';
import { logExcerpt } from '../reading/forge-log.ts';
import { Redactor } from '../secrets/redactor.ts';
import { oneLine } from '../secrets/sanitise.ts';
import { messageOf } from '../text.ts';

const PROBLEMS: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path, or give - to read standard input.',
  EISDIR: 'it is a folder. Name the log files in it instead.',
  EACCES: 'permission was denied. Make it readable, or pipe it in and give -.',
};

function problemWith(file: string, error: unknown): string {
  const { code = '' } = error as NodeJS.ErrnoException;
  return oneLine(`Cannot read ${file}: ${PROBLEMS[code] ?? messageOf(error)}`);
}

export async function excerpt(files: string[], { json }: { json?: boolean }): Promise<number> {
  const redactor = new Redactor();
  let exitCode = 0;
  for (const file of files) {
    try {
      const log = file === '-' ? process.stdin.setEncoding('utf8') : createReadStream(file, 'utf8');
      const text = await logExcerpt(log, { redact: (chosen) => redactor.redact(chosen) });
      const heading = files.length > 1 ? `==> ${oneLine(file)} <==\n` : '';
      console.log(json ? JSON.stringify({ file, excerpt: text }) : heading + text);
    } catch (error) {
      console.error(problemWith(file, error));
      exitCode = 1;
    }
  }
  return exitCode;
}

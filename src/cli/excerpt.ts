import { createReadStream } from 'node:fs';
import { logExcerpt } from '../reading/forge-log.ts';

export async function excerpt(files: string[], { json }: { json?: boolean }): Promise<number> {
  for (const file of files) {
    const text = await logExcerpt(createReadStream(file, 'utf8'));
    console.log(json ? JSON.stringify({ file, excerpt: text }) : text);
  }
  return 0;
}

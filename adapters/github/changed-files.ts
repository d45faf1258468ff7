import { z } from 'zod';
import type { ChangedFile, ForgeReader } from '../../ports/forge-reader.ts';
import type { GetClient } from './get-client.ts';
import { readIn } from './names.ts';
import { optionalText } from './shapes.ts';

/** GitHub lists no more, and does not say when it has left some out. */
const MOST_FILES = 3000;
/** Not the `m` flag, which would let a carriage return inside a changed line start a header. */
const HUNK_HEADER = /(?:^|\n)@@ -\d+(?:,\d+)? \+(\d+)(?:,(\d+))? @@/g;

const rangesIn = (patch: string): ChangedFile['ranges'] =>
  [...patch.matchAll(HUNK_HEADER)]
    .map(([, start, count = 1]) => ({ start: Number(start), end: Number(start) + Number(count) - 1 }))
    .filter(({ start, end }) => start <= end);

export const fileSchema = z
  .object({
    filename: z.string(),
    status: z.string(),
    additions: z.number(),
    deletions: z.number(),
    patch: optionalText,
  })
  .transform(
    (json): ChangedFile => ({
      path: json.filename,
      status: json.status,
      added: json.additions,
      removed: json.deletions,
      ranges: rangesIn(json.patch ?? ''),
    }),
  );

export const changedFilesReader =
  (client: GetClient): ForgeReader['changedFiles'] =>
  async (repo, number, signal) => {
    const read = { ...readIn(repo, `pulls/${number}/files`, `the files of #${number}`), signal };
    const { items } = await client.list(read, z.array(fileSchema), MOST_FILES);
    return { items, more: items.length === MOST_FILES };
  };

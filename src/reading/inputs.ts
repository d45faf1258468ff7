import { posix } from 'node:path';
import { z } from 'zod';

export const repo = z.string();
export const ref = z.string().optional().describe('Branch, tag, commit or pull/N/head. Default: the default branch');
export const offset = z.int().min(0).optional();
export const line = z.int().min(1).optional();

/** Models write `./src/` and `/src` for `src`. The top folder becomes the empty string. */
export const path = z
  .string()
  .overwrite((written) => posix.normalize(written).replace(/^\/+|\/+$|^\.\/?$/g, ''))
  .refine((normal) => !/^\.\.(\/|$)|[\0\n]/.test(normal), 'must be a path inside the repository');

export const pathFilter = path.optional().describe('File, folder or glob');

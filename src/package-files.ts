import { findPackageJSON } from 'node:module';
import { dirname, join } from 'node:path';

const root = dirname(findPackageJSON(import.meta.url) ?? '');

/** A file that ships with Beavers, wherever it is installed. */
export const packageFile = (...path: string[]): string => join(root, ...path);

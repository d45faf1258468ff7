import type { Snapshot } from '../../../ports/code-reader.ts';
import type { Check, Recipe } from '../../../ports/recipe.ts';

/** A base commit, as a detector sees it. */
export interface Project {
  files: Set<string>;
  /** Empty when there is no such file. */
  text(path: string): Promise<string>;
}

export const projectAt = async (snapshot: Snapshot, commit: string): Promise<Project> => ({
  files: new Set(await snapshot.files(commit)),
  async text(path) {
    const entry = await snapshot.read(commit, path);
    return entry.kind === 'file' ? new TextDecoder().decode(entry.bytes) : '';
  },
});

export type Detected = Partial<Recipe> & Pick<Recipe, 'checks'>;
export type Detector = (project: Project) => Promise<Detected | undefined>;

const LABELS = { format: 'Format', lint: 'Lint', types: 'Types', tests: 'Tests' };

export const checkOf = (kind: Check['kind'], command: string, folder = '.'): Check => ({
  name: folder === '.' ? LABELS[kind] : `${LABELS[kind]} in ${folder}`,
  kind,
  command,
  folder,
});

/** The usual names of each kind's script or target, in the order that they run. */
export const SCRIPT_NAMES: [Check['kind'], string[]][] = [
  ['lint', ['lint']],
  ['types', ['typecheck', 'type-check', 'check-types', 'check:types', 'test:types']],
  ['tests', ['test']],
];

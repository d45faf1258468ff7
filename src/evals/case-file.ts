import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { readTextFile } from '../extensions/text-file.ts';
import { contentLines } from '../memory/core.ts';
import { withHome } from '../setup/home-files.ts';
import { messageOf } from '../text.ts';
import { caseSchema, filesSchema, type WrittenCase } from './case-schema.ts';
import { matches } from './pattern.ts';

export type RepositorySource = { files: Record<string, string> } | { path: string; ref: string };

export interface Case extends Omit<WrittenCase, 'repositories'> {
  name: string;
  file: string;
  repositories: Record<string, RepositorySource>;
}

/** The same wherever the folder is, and whether the case was chosen by its file or by its folder. */
export const caseName = (file: string): string =>
  `${basename(dirname(resolve(file)))}/${basename(file).replace(/\.ya?ml$/i, '')}`;

function parseYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { schema: 'failsafe', lineCounter, prettyErrors: false, logLevel: 'error' });
  const lineAt = (offset = 0) => `line ${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    const problem = error.code === 'MULTIPLE_DOCS' ? 'A file holds one case' : error.message;
    throw new Error(`${lineAt(error.pos[0])}: ${problem}. Indent with spaces, and put text that holds ": " in quotes.`);
  }
  visit(document, {
    Scalar(_key, { type, comment, range }) {
      // "Why does PR #12 fail?" would silently lose its end.
      if (type === 'PLAIN' && /^\S/.test(comment ?? ''))
        throw new Error(`${lineAt(range?.[0])}: # starts a comment. Put the text in quotes, or a space after the #.`);
    },
  });
  return document.toJS();
}

function describe(issue: z.core.$ZodIssue): string {
  const key = issue.path
    .map((part) => (typeof part === 'number' ? ` (item ${part + 1})` : `.${String(part)}`))
    .join('');
  const message = issue.code === 'invalid_key' ? issue.issues[0]?.message : issue.message;
  return `${key.slice(1) || 'the file'} ${message}.`;
}

const inFile = (file: string, problems: string[]) => new Error(problems.map((each) => `${file}: ${each}`).join('\n'));

function readYaml<Value>(file: string, schema: z.ZodType<Value>): Value {
  let given: unknown;
  try {
    given = parseYaml(readTextFile(file));
  } catch (error) {
    throw inFile(file, [messageOf(error)]);
  }
  const parsed = schema.safeParse(given);
  if (!parsed.success) throw inFile(file, parsed.error.issues.map(describe));
  return parsed.data;
}

function sourceOf(file: string, name: string, written: WrittenCase['repositories'][string]): RepositorySource {
  const { files, files_from, path, ref = 'HEAD' } = written;
  if (files) return { files };
  const found = resolve(dirname(file), withHome(files_from ?? path ?? ''));
  if (!existsSync(found)) {
    const key = `repositories.${name}.${path ? 'path' : 'files_from'}`;
    throw inFile(file, [`${key} leads to ${found}, which does not exist. Give a path from this file's folder.`]);
  }
  return path ? { path: found, ref } : { files: readYaml(found, filesSchema) };
}

/** Checks that no model could pass, which would pass for a bad model. */
function impossibleChecks({ checks, memory, repositories }: WrittenCase): string[] {
  const known = Object.values(memory).flatMap(contentLines);
  const absent = (['memory_loses', 'memory_keeps'] as const).flatMap((key) =>
    (checks[key] ?? [])
      .filter((pattern) => !known.some((line) => matches(pattern, line)))
      .map((pattern) => `checks.${key} looks for "${pattern}", which no line of memory has. Add it under memory.`),
  );
  const unknown = (checks.order_repos ?? [])
    .filter((name) => !Object.hasOwn(repositories, name))
    .map((name) => `checks.order_repos names "${name}". Use one of: ${Object.keys(repositories).join(', ')}.`);
  return [...absent, ...unknown];
}

/** Throws all that is wrong, each with the file, the key and the fix. */
export function readCase(file: string): Case {
  const written = readYaml(file, caseSchema);
  const problems = impossibleChecks(written);
  if (problems.length > 0) throw inFile(file, problems);
  const sources = Object.entries(written.repositories).map(([name, each]) => [name, sourceOf(file, name, each)]);
  return { ...written, name: caseName(file), file, repositories: Object.fromEntries(sources) };
}

import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { type Finding, heuristicFindings } from './heuristics.ts';

export const MASK = '[redacted]';
// Shorter values, such as the dummy key of a local model server, would match ordinary words.
const SHORTEST_SECRET = 12;
// These cannot be stripped from a message, since emoji and some scripts need them.
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

// The profiler keeps an entry for every scan for ever.
secretLintProfiler.setEnabled(false);
// The comment filter would let the scanned text switch the scan off. The other two take `user:pass@` for a secret.
const LEFT_OUT = /-(filter-comments|basicauth|database-connection-string)$/;
const scanners = rules.filter((rule) => !LEFT_OUT.test(rule.meta.id)).map((rule) => ({ id: rule.meta.id, rule }));

/** The one place that knows what a secret looks like. */
export class Redactor {
  readonly #known = new Set<string>();

  /** Adds a credential of our own, which is then found whatever its shape. */
  learn(secret: string): void {
    if (secret.length >= SHORTEST_SECRET) this.#known.add(secret);
  }

  /** Also finds one that invisible characters have split, which a reader sees whole. */
  async find(text: string): Promise<Finding[]> {
    const visible = text.replace(INVISIBLE, '');
    if (visible === text) return this.#scan(text);
    const gaps = [...text.matchAll(INVISIBLE)];
    const inText = (position: number) =>
      gaps.reduce((at, { 0: gap, index }) => (index <= at ? at + gap.length : at), position);
    const split = (await this.#scan(visible)).map((finding) => ({
      ...finding,
      start: inText(finding.start),
      end: inText(finding.end - 1) + 1,
    }));
    return [...(await this.#scan(text)), ...split];
  }

  async #scan(text: string): Promise<Finding[]> {
    const source = { content: text, filePath: 'text', contentType: 'text' } as const;
    const { messages } = await lintSource({ source, options: { config: { rules: scanners }, noPhysicFilePath: true } });
    const linted = messages.map(({ range: [start, end], ruleId }) => ({
      start,
      end,
      kind: `a credential (${ruleId.replace('@secretlint/secretlint-rule-', '')})`,
      certain: true,
    }));
    return [...this.#findKnown(text), ...linted, ...heuristicFindings(text)];
  }

  async redact(text: string): Promise<string> {
    return mask(text, await this.find(text));
  }

  /** For text that is still being written. It holds back any end that could turn out to be the start of a secret. */
  async redactUnfinished(text: string): Promise<string> {
    let end = wordStart(text, text.length);
    const key = text.lastIndexOf('-----BEGIN', end);
    if (key !== -1 && !/-----END[^\n]*-----\s/.test(text.slice(key, end))) end = key;
    for (const secret of this.#known) {
      if (!/\s/.test(secret)) continue;
      for (let start = Math.max(end - secret.length + 1, 0); start < end; start++) {
        if (secret.startsWith(text.slice(start, end))) end = start;
      }
    }
    return end === 0 ? '' : this.#untilDisguised(await this.redact(text.slice(0, end)));
  }

  /** Markdown's marks can split a secret that a reader will see whole. The text is cut before the word that holds one. */
  async #untilDisguised(markdown: string): Promise<string> {
    const findings = await this.find(markdown.replace(/[\\`*~]/g, ''));
    if (findings.length === 0) return markdown;
    const first = Math.min(...findings.map(({ start }) => start));
    const offset = [...markdown.matchAll(/[^\\`*~]/g)][first]?.index ?? 0;
    return markdown.slice(0, wordStart(markdown, offset));
  }

  /** Leaves ids that only look random, which a request may be about. */
  async redactCertain(text: string): Promise<string> {
    const findings = await this.find(text);
    return mask(
      text,
      findings.filter((finding) => finding.certain),
    );
  }

  /** For callers that cannot wait: everything but secretlint's rules. */
  redactNow(text: string): string {
    return mask(text, [...this.#findKnown(text), ...heuristicFindings(text)]);
  }

  /** Hides our own credentials and nothing else, so that code reaches a model as it is written. */
  redactKnown(text: string): string {
    return mask(text, [...this.#findKnown(text)]);
  }

  *#findKnown(text: string): Generator<Finding> {
    for (const secret of this.#known) {
      for (let start = text.indexOf(secret); start !== -1; start = text.indexOf(secret, start + 1)) {
        yield { start, end: start + secret.length, kind: "one of Beavers' own credentials", certain: true };
      }
    }
  }
}

function wordStart(text: string, position: number): number {
  let start = position;
  while (start > 0 && !/\s/.test(text.charAt(start - 1))) start--;
  return start;
}

/** `offset` is where `text` starts within the text that was searched. */
export function mask(text: string, findings: readonly Finding[], offset = 0): string {
  const inside = findings.filter(({ start, end }) => end > offset && start < offset + text.length);
  let masked = '';
  let position = 0;
  for (const { start, end } of inside.sort((a, b) => a.start - b.start)) {
    if (masked === '' || start - offset >= position) masked += text.slice(position, Math.max(start - offset, 0)) + MASK;
    position = Math.max(position, end - offset);
  }
  return masked + text.slice(position);
}

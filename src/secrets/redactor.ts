import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import { type Finding, heuristicFindings } from './heuristics.ts';

const MASK = '[redacted]';
// Shorter values, such as the dummy key of a local model server, would match ordinary words.
const SHORTEST_SECRET = 12;

// The profiler keeps an entry for every scan for ever.
secretLintProfiler.setEnabled(false);
// The comment filter would let the scanned text switch the scan off.
const scanners = rules.filter((rule) => rule.meta.type === 'scanner').map((rule) => ({ id: rule.meta.id, rule }));

/** The one place that knows what a secret looks like. */
export class Redactor {
  readonly #known = new Set<string>();

  /** Adds a credential of our own, which is then found whatever its shape. */
  learn(secret: string): void {
    if (secret.length >= SHORTEST_SECRET) this.#known.add(secret);
  }

  async find(text: string): Promise<Finding[]> {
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

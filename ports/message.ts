/** A run of literal text. No surface may read markup in it. */
export interface Span {
  text: string;
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  /** Set by code alone, after a check. */
  url?: string;
  /** The text is a person's id, to be shown by name. */
  person?: boolean;
}

export type Block = { kind: 'text' | 'quote'; spans: Span[] } | { kind: 'code'; text: string };

export interface Button {
  label: string;
  action: string;
  value: string;
  style: 'primary' | 'danger';
}

export interface Message {
  /** Only code writes a titled message, so a model's reply cannot pass for an order or a receipt. */
  title?: string;
  blocks: Block[];
  buttons?: Button[];
  footer?: string;
}

export interface ProgressStep {
  text: string;
  done: boolean;
}

export interface Progress {
  steps: ProgressStep[];
  /** The answer so far, as Markdown whose citations are unchecked. A surface must show no link or mention in it. */
  draft: string;
  stop: Button;
  /** False once the run is past this, when another replica may have put the final message in its place. */
  isCurrent(): Promise<boolean>;
}

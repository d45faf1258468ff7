import { styleText } from 'node:util';
import type { Block, Message, Span } from '../../ports/message.ts';

type Style = Extract<Parameters<typeof styleText>[0], string>;

/** Colours only where the stream is a terminal that wants them. */
export function renderMessage({ title, blocks, footer }: Message, stream: NodeJS.WriteStream): string {
  const paint = (styles: Style[], text: string) =>
    styles.length > 0 && text ? styleText(styles, text, { stream }) : text;
  const prefixed = (prefix: string, text: string) =>
    text
      .split('\n')
      .map((line) => prefix + line)
      .join('\n');

  function span({ text, bold, italic, strike, code, url }: Span): string {
    const wanted: [boolean | undefined, Style][] = [
      [bold, 'bold'],
      [italic, 'italic'],
      [strike, 'strikethrough'],
      [code, 'cyan'],
    ];
    const styles = wanted.flatMap(([on, style]) => (on ? [style] : []));
    // Only code draws a frame, as around a receipt.
    const shown = text
      .replace(/[╭╰]/g, '+')
      .split('\n')
      .map((line) => paint(styles, line))
      .join('\n');
    if (!url) return shown;
    return url === text ? paint(['underline'], url) : `${shown} ${paint(['dim'], `<${url}>`)}`;
  }

  function block(content: Block): string {
    if (content.kind === 'code') return prefixed('    ', content.text);
    const text = content.spans.map(span).join('');
    return content.kind === 'quote' ? prefixed(paint(['dim'], '> '), text) : text;
  }

  const body = [...blocks.map(block), ...(footer ? [paint(['dim'], footer)] : [])].join('\n\n');
  if (!title) return body;
  return [
    `${paint(['yellow'], '╭─')} ${paint(['bold'], title)}`,
    prefixed(`${paint(['yellow'], '│')} `, body),
    paint(['yellow'], '╰─'),
  ].join('\n');
}

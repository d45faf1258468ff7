import { styleText } from 'node:util';
import type { Block } from '../slack/content.ts';

const dim = (text: string) => styleText('dim', text);
const print = (text = '') => process.stdout.write(`${text}\n`);
const indented = (prefix: string, text: string) => text.replace(/^/gm, prefix);

function diffLine(line: string): string {
  if (/^\+(?!\+\+)/.test(line)) return styleText('green', line);
  return /^-(?!--)/.test(line) ? styleText('red', line) : dim(line);
}

/** Shows what the Slack stand-in holds, much as Slack would. */
function fromMrkdwn(mrkdwn: string, names: Record<string, string>): string {
  const prose = (text: string) =>
    text
      .replace(/`([^`\n]+)`/g, (_, code) => styleText('cyan', code))
      .replace(/\*([^*\n]+)\*/g, (_, words) => styleText('bold', words))
      .replace(/^_(.+)_$/gm, (_, words) => dim(words))
      .replace(/^>/gm, dim('> '))
      .replace(/<@(\w+)>/g, (_, id) => styleText('blue', `@${names[id]}`))
      .replace(
        /<([^|>]+)\|([^>]+)>/g,
        (_, url, label) => styleText('underline', label) + (label === url ? '' : `\n${dim(`↳ ${url}`)}`),
      );
  return mrkdwn
    .split(/```\n|\n```/)
    .map((part, index) => (index % 2 ? part.split('\n').map(diffLine).join('\n') : prose(part)))
    .join('')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function blockText(block: Block, names: Record<string, string>): string {
  if (block.type === 'header') return styleText(['bold', 'yellow'], block.text.text);
  if (block.type === 'section') return fromMrkdwn(block.text?.text ?? '', names);
  if (block.type === 'actions')
    return block.elements.map(({ text }) => styleText('inverse', `[ ${text.text} ]`)).join('  ');
  return block.type === 'context' ? dim(block.elements.map((element) => element.text).join(' ')) : '';
}

export const screen = {
  heading(text: string): void {
    print(`\n${styleText('bold', `━━ ${text} `.padEnd(72, '━'))}`);
  },
  note(text: string): void {
    print(indented('  ', dim(text)));
  },
  person(name: string, text: string): void {
    print(`\n${styleText(['bold', 'blue'], name)}\n${indented('  ', text)}`);
  },
  beavers(blocks: Block[], names: Record<string, string>, where = ''): void {
    const body = blocks.map((block) => blockText(block, names)).join('\n\n');
    const titled = blocks[0]?.type === 'header';
    print(`\n${styleText(['bold', 'green'], 'Beavers')} ${dim(where)}`.trimEnd());
    print(indented(titled ? `  ${styleText('yellow', '│')} ` : '  ', body));
  },
};

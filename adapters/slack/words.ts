/** Slack's markup as words. Mentions of people stay, to be given names later. */
export function plainWords(text: string): string {
  return text
    .replace(/<([^@<>][^<>|]*)(?:\|([^<>]*))?>/g, (_, target: string, label?: string) => {
      if (target.startsWith('#')) return `#${label || target.slice(1)}`;
      if (target.startsWith('!')) return label || `@${target.slice(1)}`;
      // Slack turns what looks like an address, such as `main.py`, into a link with the typed text as its label.
      if (!label || label === target) return target;
      return target.endsWith(label) ? label : `${label} (${target})`;
    })
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

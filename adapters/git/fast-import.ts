const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** A commit's author and message, as `git fast-import` reads them. */
export const commitHeader = (seconds: number, message: string): string =>
  `committer Beavers <beavers@localhost> ${seconds} +0000\n${data(message)}`;

/** With no text, the file is deleted. */
export const fileChange = (path: string, text: string | undefined): string =>
  text === undefined ? `D ${quoted(path)}\n` : `M 100644 inline ${quoted(path)}\n${data(text)}`;

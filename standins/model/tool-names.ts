/** `mcp__server__bash` and `namespace.bash` are both `bash` to a script, so that one script suits every client. */
export const shortName = (name: string) => name.replace(/^(mcp__.+?__|[^.]+\.)/, '');

/** A tool that was not offered keeps the name that the script gave it. */
export function offeredName(name: string, offered: string[]): string {
  return offered.includes(name) ? name : (offered.find((each) => shortName(each) === name) ?? name);
}

/** One word of a shell command, whatever it holds. */
export const word = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export const exported = (variables: Record<string, string>): string[] =>
  Object.entries(variables).map(([name, value]) => `export ${name}=${word(value)}`);

/** A program from the npm registry, in a folder of its own, so that two repositories can have two versions. */
export function npmTool(spec: string) {
  const folder = `"$HOME"/tools/${word(spec.replaceAll('/', '+'))}`;
  return {
    install: `npm install --silent --no-audit --no-fund --prefix ${folder} ${word(spec)}`,
    prelude: [`export PATH=${folder}/node_modules/.bin:"$PATH"`],
  };
}

/** One word of a shell command, whatever it holds. */
export const quote = (value: string | number): string => `'${String(value).replaceAll("'", `'\\''`)}'`;

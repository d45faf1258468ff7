/** Reads what git prints for `--raw -z --no-renames`. Where a side has no file, its mode is all zeros. */
export const parseRawDiff = (raw: string) =>
  Array.from(
    raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) (\w+)\0([^\0]+)\0/g),
    ([, oldMode = '', mode = '', oldId = '', id = '', status = '', path = '']) => ({
      oldMode,
      mode,
      oldId,
      id,
      status,
      path,
    }),
  );

import picomatch from 'picomatch';

/** A glob also matches what is below it, so that a folder's name is enough. One that starts with `!` takes paths out. */
export function matcher(globs: string[], { below = true } = {}): (path: string) => boolean {
  const any = (chosen: string[]) => {
    const plain = chosen.map((glob) => glob.replace(/^!?(\.?\/)?|\/$/g, '') || '.');
    return picomatch(below ? plain.flatMap((glob) => [glob, glob === '.' ? '**' : `${glob}/**`]) : plain, {
      dot: true,
    });
  };
  const wanted = any(globs.filter((glob) => !glob.startsWith('!')));
  const unwanted = any(globs.filter((glob) => glob.startsWith('!')));
  return (path) => wanted(path) && !unwanted(path);
}

export const literalGlob = (path: string): string => path.replace(/[\\*?[\]{}()!+@|]/g, '\\$&');

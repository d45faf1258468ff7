export type Volume = 'ok' | 'not mounted' | 'anonymous volume' | 'temporary volume';

// Docker and Podman name a volume with 64 hexadecimal digits when nobody else has.
const ANONYMOUS = /\/[\da-f]{64}\/_data(\/|$)/;
const EMPTY_DIR = /\/kubernetes\.io~empty-dir\//;

const unescaped = (field = '') =>
  field.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));

/** Whether a folder will outlast its container, by the text of `/proc/self/mountinfo`. */
export function volumeOf(folder: string, mountinfo: string): Volume {
  const mounts = mountinfo.split('\n').map((line) => {
    const fields = line.split(' ');
    return { source: unescaped(fields[3]), at: unescaped(fields[4]), type: fields[fields.indexOf('-', 6) + 1] };
  });
  const holder = mounts
    .filter(({ at }) => at.length > 1 && `${folder}/`.startsWith(`${at}/`))
    .sort((a, b) => a.at.length - b.at.length)
    .at(-1);
  if (!holder) return 'not mounted';
  if (holder.type === 'tmpfs' || holder.type === 'ramfs' || EMPTY_DIR.test(holder.source)) return 'temporary volume';
  return ANONYMOUS.test(holder.source) ? 'anonymous volume' : 'ok';
}

import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Gives every Beavers that this test starts a clock that the test can set. Call it before starting any. */
export function clockOf(t) {
  const file = join(t.folder, 'clock');
  let ahead = 0;
  const move = (ms) => {
    ahead = ms;
    writeFileSync(`${file}.new`, String(ms));
    renameSync(`${file}.new`, file);
  };
  move(0);
  Object.assign(t.environment, {
    TEST_CLOCK_FILE: file,
    NODE_OPTIONS: `--import ${join(import.meta.dirname, 'time-travel.js')}`,
  });
  return { advance: (ms) => move(ahead + ms), set: (time) => move(Date.parse(time) - Date.now()) };
}

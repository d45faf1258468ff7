// Loaded into Beavers with --import. Its clock runs ahead by the milliseconds in a file, and its waits of a second are short.
import { readFileSync } from 'node:fs';

const { now } = Date;
Date.now = () => now() + Number(readFileSync(process.env.TEST_CLOCK_FILE, 'utf8'));

const wait = globalThis.setTimeout;
globalThis.setTimeout = Object.assign((work, ms, ...rest) => wait(work, ms === 1000 ? 20 : ms, ...rest), wait);

// Looks for input on which a parser's time grows faster than its length. It measures, so it is run by hand:
// node test/fuzz/growth.bench.ts [NAME...]
import { COMMON, PARSERS, type Parser } from './parsers.ts';

const [SHORT, LONG] = [2000, 16_000];
// Eight times the text may take three times longer than its share, since timing is rough.
const TOO_STEEP = (3 * LONG) / SHORT;
const NOTICEABLE_MS = 40;

/** Processor time, which other programs do not add to. */
async function timed({ parse, refusal }: Parser, text: string): Promise<number> {
  const start = process.threadCpuUsage();
  try {
    await parse(text);
  } catch (error) {
    if (!refusal?.test(error.message)) throw error;
  }
  const { user, system } = process.threadCpuUsage(start);
  return (user + system) / 1000;
}

/** A piece or two, repeated: alone, after another piece, or inside a valid input. */
function* shapesOf({ pieces, samples = [] }: Parser) {
  const all = [...pieces, ...COMMON];
  for (const piece of all) {
    for (const between of ['', ' ', 'a', '\n', 'a ']) yield { before: '', unit: piece + between, after: '!x' };
    for (const unit of [' ', 'a', '\n', '1']) yield { before: piece, unit, after: '!x' };
    for (const sample of samples)
      for (const { index } of sample.matchAll(/\n/g))
        yield { before: sample.slice(0, index), unit: piece, after: `x${sample.slice(index)}` };
  }
}

async function troubleWith(parser: Parser, { before, unit, after }): Promise<string | undefined> {
  const at = (length: number) => timed(parser, before + unit.repeat(length / unit.length) + after);
  if ((await at(LONG)) < NOTICEABLE_MS) return undefined;
  const [short, long] = [await at(SHORT), await at(LONG)];
  return long >= NOTICEABLE_MS && long > short * TOO_STEEP
    ? `${short.toFixed(1)} ms, then ${long.toFixed(0)} ms`
    : undefined;
}

const names = process.argv.slice(2);
console.log(`Time at ${SHORT} characters, then at ${LONG}. The first three shapes that are too steep are shown.`);
for (const [name, parser] of Object.entries(PARSERS).filter(([each]) => names.length === 0 || names.includes(each))) {
  const found = [];
  for (const shape of shapesOf(parser)) {
    const trouble = await troubleWith(parser, shape).catch(({ message }) => `throws ${message.slice(0, 60)}`);
    if (trouble && found.push(`${JSON.stringify([shape.before.slice(-20), shape.unit])}: ${trouble}`) === 3) break;
  }
  console.log([`${name}: ${found.length === 0 ? 'linear' : ''}`, ...found].join('\n  '));
}

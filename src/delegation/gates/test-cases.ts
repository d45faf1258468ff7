/** A file's tests, each as its lines without their indentation, and the lines outside them. */
export interface TestCases {
  tests: { name: string; text: string }[];
  rest: string[];
}

const LONGEST_LINE = 500;
const DECLARATIONS = [
  /^(?:await )?[xf]?(?:it|test|specify)(?:\.\w+)*\(\s*(?<quote>['"`])(?<name>.*?)(?<!\\)\k<quote>/,
  /^(?:async )?def (?<name>test\w*)\(/,
  /^func (?:\(.*?\) )?(?<name>(?:Test|Fuzz|Example)\w*)\(/,
];
// Rust and Java mark a test, and give it any name.
const TEST_MARK = /^(#\[(\w+::)*(rs)?test\b|@(Parameterized|Repeated)?Test\b)/;
const MARKED = /\b(?:fn|void|fun) (?<name>\w+)/;
const MARK = /^(@\w|#\[)/;
const CLOSING = /^[)\]}]/;

const depthOf = (line: string) => line.length - line.trimStart().length;

function nameOf(line: string, marks: string[]): string | undefined {
  const start = line.trim().slice(0, LONGEST_LINE);
  const isMarked = [...marks, start].some((mark) => TEST_MARK.test(mark));
  for (const pattern of isMarked ? [MARKED] : DECLARATIONS) {
    const name = pattern.exec(start)?.groups?.name;
    if (name !== undefined) return name;
  }
  return undefined;
}

/** Goes by indentation, which formatted code of every language here follows. */
export function readTestCases(source: string): TestCases {
  const tests: { name: string; depth: number; lines: string[] }[] = [];
  const rest: string[] = [];
  let open: (typeof tests)[number] | undefined;
  let marks: string[] = [];

  for (const line of source.split('\n').filter((each) => each.trim())) {
    const [text, depth] = [line.trim(), depthOf(line)];
    if (open && (depth > open.depth || (depth === open.depth && (CLOSING.test(text) || text === '{')))) {
      open.lines.push(text);
      continue;
    }
    const name = nameOf(line, marks);
    open = name === undefined ? undefined : { name, depth, lines: [...marks, text] };
    if (open) tests.push(open);
    else if (!MARK.test(text)) rest.push(...marks, text);
    marks = !open && MARK.test(text) ? [...marks.slice(-50), text] : [];
  }
  return { tests: tests.map(({ name, lines }) => ({ name, text: lines.join('\n') })), rest: [...rest, ...marks] };
}

/** A file's tests, each as its lines without their indentation, and the lines outside them (an import as one). */
export interface TestCases {
  tests: { name: string; text: string }[];
  rest: string[];
}

const LONGEST_LINE = 500;
const MARKS_READ = 200;
const SNAPSHOT = /^exports\[`(?<name>.*)`\] = /;
const DECLARATIONS = [
  SNAPSHOT,
  /^(?:async )?def (?<name>test\w*)\(/,
  /^func (?:\(.*?\) )?(?<name>(?:Test|Fuzz|Example|Benchmark)\w*)\(/,
];
// In JavaScript the name may follow a line break, a condition or a whole table.
const CALL = /^(?:await )?[xf]?(?:it|test|specify)(?!\.(?:describe|before|after|step))(?:\.\w+)*(?=[(`<])/;
const TITLE = /(?:^|[)`])\(\s*(?<quote>['"`])(?<name>.{0,500}?)(?<!\\)\k<quote>/;
// Rust and Java mark a test, and give it any name.
const TEST_MARK = /^(#\[(\w+::)*(rs)?test\b|@(Parameterized|Repeated)?Test\b)/;
const MARKED = /\b(?:fn|void|fun) (?<name>\w+)/;
const MARK = /^(@\w|#\[)/;
export const IMPORT = /^(import |from |use |(const|let|var) [\w{}, ]+ = require\(['"][^'"]*['"]\)(\.\w+)*;?$)/;
const UNFINISHED = /[([{,]$/;
const CLOSING = /^([)\]}]|`\(|\{$)/;

const depthOf = (line: string) => line.length - line.trimStart().length;

/** Where the statement that starts on this line ends. */
function endOf(lines: string[], start: number): number {
  const depth = depthOf(lines[start] ?? '');
  // A snapshot's text is indented however it pleases.
  const continues = SNAPSHOT.test(lines[start] ?? '')
    ? (line = '') => !SNAPSHOT.test(line)
    : (line = '') => depthOf(line) > depth || (depthOf(line) === depth && CLOSING.test(line.trim()));
  let end = start + 1;
  while (end < lines.length && continues(lines[end])) end++;
  return end;
}

function nameOf(head: string, marks: string[]): string | undefined {
  const isMarked = [...marks, head].some((mark) => TEST_MARK.test(mark));
  return (isMarked ? [MARKED] : DECLARATIONS).map((pattern) => pattern.exec(head)?.groups?.name).find(Boolean);
}

/** The whole test, mark or import that starts on this line, else only the line. */
function statementAt(lines: string[], index: number, marks: string[]) {
  const head = (lines[index] ?? '').trim().slice(0, LONGEST_LINE);
  const declared = nameOf(head, marks.slice(-MARKS_READ));
  const [isCall, isMark] = [CALL.test(head), MARK.test(head)];
  const end =
    declared || isCall || ((isMark || IMPORT.test(head)) && UNFINISHED.test(head)) ? endOf(lines, index) : index + 1;
  const text = lines.slice(index, end).map((line) => line.trim());
  const title = isCall ? TITLE.exec(text.join('\n').replace(CALL, ''))?.groups?.name : undefined;
  return { text, name: declared ?? title, isMark };
}

/** Goes by indentation, which formatted code of every language here follows. */
export function readTestCases(source: string): TestCases {
  const lines = source.split('\n').filter((line) => line.trim());
  const tests: TestCases['tests'] = [];
  const rest: string[] = [];
  let pending: string[] = [];

  for (let index = 0; index < lines.length; ) {
    const { text, name, isMark } = statementAt(lines, index, pending);
    index += text.length;
    for (const line of text) pending.push(line);
    if (name === undefined && isMark) continue;
    if (name === undefined) rest.push(pending.join('\n'));
    else tests.push({ name, text: pending.join('\n') });
    pending = [];
  }
  return { tests, rest: [...rest, ...pending] };
}

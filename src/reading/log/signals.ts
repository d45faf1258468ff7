/** What a line says by itself: from a tool's own report of a failure, down to chatter that explains none. */
export type Signal = 'verdict' | 'error' | 'hint' | 'plain' | 'routine';

/** Every repeat in a pattern is bounded or anchored, so matching takes linear time. */
export const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join('|'));

/** Docker's builder, Compose and monorepo runners put the speaker first. */
const SPEAKER =
  /^(?:#\d{1,3} \d{1,5}\.\d{1,3} |[\w.-]{1,40}[-_]\d {1,20}\| |[\w@/.-]{1,60}:(?:test|build|lint)\w{0,20}: )/;

const SUCCESS = anyOf(
  /^\s*(?:ok\b|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT)|[✓✔√○]|Passed |\[ *(?:OK|RUN) *\]|# Subtest)/,
  /(?:\.\.\. ?(?:ok|OK|ignored|skipped)|\b(?:PASS(?:ED)?|SKIPPED|UP-TO-DATE|NO-SOURCE)(?: {1,200}\[ *\d+%\])?|\[no test files\])$/,
  /^not ok .*# TODO|Failures: 0, Errors: 0|^test result: ok/,
);

const ADVICE = anyOf(
  /^npm (?:ERR!|error)(?:$| +(?:A complete log|This is probably|Failed at|errno|code ELIFE|Exit status|argv|node v|npm +v|If you|Please include|Make sure|Tell the|\S*debug(?:-\d)?\.log))/,
  /^\[ERROR\](?:$| (?:-> )?\[Help| To see the full| Re-run Maven| For more information| After correcting)/,
  /^(?:\* Try:|\* Get more help|> Run with --|Deprecated Gradle|info Visit )/,
);

const VERDICT = anyOf(
  // Failed tests: go, TAP, jest, vitest, pytest, unittest, cargo, minitest, rspec, JUnit, dotnet, GoogleTest, ScalaTest.
  /^\s*(?:--- FAIL|not ok\b|● (?!Console)|FAIL {1,2}\S+ > |✖ failing tests)/,
  /^(?:_{3,} \S.* _{3,}$|E {3}|(?:FAIL|ERROR): \w+ \(|---- \S+ stdout ----)/,
  /^\s*(?:(?:Failure|Error|Failures|Failed tests):$|Failure\/Error:|\d+ failing$|Failed \S+ \[|#\s+Failed test)/,
  /<<< (?:FAILURE|ERROR)| > .{1,200} FAILED$|:\d+: Failure$|\*\*\* FAILED|^FAIL in \(|^\* What went wrong/,
  /Assertion(?:Failed)?(?:Error)?:|\bfailed on line \d|\bFailed asserting/,
  // Compilers, linkers and linters.
  /^\S.{0,300}[\d)]:? (?:- )?(?:fatal )?[eE]rror(?: [A-Z]{1,5}\d+)?:|^error\[E\d+\]|^\s*\d+:\d+ +(?:error|✖) /,
  /^(?:\[(?:ERROR|error)\]|e:) \S+:\[?\d|^\S+\.\w{1,5}:\d+:\d+: (?![wW]arning|note)|undefined (?:reference|symbol)/,
  /^##\[error\]|^::error|^CMake Error|due to -Werror/,
  // Crashes.
  /^(?:panic|fatal error): |panicked at|WARNING: DATA RACE|Segmentation fault|ERROR: \w+Sanitizer/,
);

const ERROR = anyOf(
  /(?:Error|Exception)(?: \[\w+\])?(?::|$)|\b(?:error|ERROR|fatal|FATAL):|\[(?:error|ERROR|FATAL)\]|\bFAIL(?:ED|URE)?\b/,
  /^\s*(?:\d{1,3}\) \S|[✕✖✗✘×] |Traceback \(|\*\* \(|Caused by:|E: |error |ERROR in |Killed$)/,
  /command not found|No such file or directory|Permission denied|out of memory|No space left|core dumped/,
);

/** A program under test logs errors that its tests provoke on purpose. */
const APPLICATION_LOG = /^.{0,30}\d\d:\d\d:\d\d.{0,40}\b(?:ERROR|WARN|INFO|DEBUG)/;

const HINT =
  /\b(?:errors?|err!|fail(?:s|ed|ing|ures?)?|fatal|exception|cannot|can't|could ?n[o']t|unable to|not found|missing|invalid|denied|refused|timed out|aborted|(?:un)?expected|mismatch)(?![\w/-]|\.\w)/i;

const CHATTER = anyOf(
  /^\s*(?:\[(?:INFO|info)\] +|\[[ \d]{1,8}(?:%|(?:of|\/)[ \d]{1,8})\] )?(?:Download(?:ing|ed)|Compiling|Building|Checking|Installing|Collecting|Fetching|Resolving|Unpacking|Selecting|Preparing|Setting up|Requirement already|Using|Progress)\b/,
  /^(?:(?:Get|Hit|Ign):\d|npm (?:WARN|warn|notice)|go: downloading|remote: |make(?:\[\d+\])?: (?:Entering|Leaving)|> Task :\S+$)|\bDEBUG\b/,
  // Rows of dots, rules, and the rows of a coverage table.
  /^[\s.=*_─-]+$|\| +[\d.]{1,6} \| +[\d.]{1,6} \||\d +\d{1,6} +\d{1,3}%/,
);

export const withoutSpeaker = (text: string): string => text.replace(SPEAKER, '');

export function signalOf(text: string): Signal {
  if (SUCCESS.test(text) || ADVICE.test(text)) return 'routine';
  if (VERDICT.test(text)) return 'verdict';
  if (ERROR.test(text)) return APPLICATION_LOG.test(text) ? 'hint' : 'error';
  if (CHATTER.test(text)) return 'routine';
  return HINT.test(text) ? 'hint' : 'plain';
}

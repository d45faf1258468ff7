import { expect, test } from 'vitest';
import { asksForPlan } from '../../src/conversation/situation.ts';
import { readTestCases } from '../../src/delegation/gates/test-cases.ts';
import { compareTests } from '../../src/delegation/gates/test-changes.ts';
import { alteredDefinition } from '../../src/delegation/gates/test-definition.ts';
import { fillTemplate } from '../../src/delegation/publishing/template.ts';
import { awkwardText, fc } from '../support/properties.ts';

const LANGUAGES = {
  'a.test.ts': (name, value) => `  it('${name}', () => {\n    expect(f()).toBe(${value});\n  });\n`,
  'tests/test_a.py': (name, value) => `@mark.parametrize("x", [${value}])\ndef ${name}(x):\n    assert f(x)\n`,
  'table.test.ts': (name, value) => `it.each([\n  [${value}],\n])('${name}', (x) => {\n  f(x);\n});\n`,
  'template.test.ts': (name, value) => `test.each\`\n  x\n  ${value}\n\`('${name}', f);\n`,
  'maybe.test.ts': (name, value) => `test.skipIf(isWindows())('${name}', () => f(${value}));\n`,
  'wrapped.test.ts': (name, value) => `it(\n  '${name}',\n  () => f(${value}),\n);\n`,
  'tests/test_table.py': (name, value) =>
    `@mark.parametrize(\n    "x",\n    [${value}],\n)\ndef ${name}(x):\n    f(x)\n`,
  'src/test/TableTest.java': (name, value) =>
    `@ParameterizedTest\n@CsvSource({\n  "${value}"\n})\nvoid ${name}(int x) {\n  f(x);\n}\n`,
  'a.test.ts.snap': (name, value) => `exports[\`${name}\`] = \`\n"a\n${value}"\n\`;\n`,
  'a_test.go': (name, value) => `func ${name}(t *testing.T) {\n\tcheck(t, ${value})\n}\n`,
  'src/lib.rs': (name, value) => `    #[test]\n    fn ${name}() {\n        assert_eq!(f(), ${value});\n    }\n`,
  'src/test/ATest.java': (name, value) => `  @Test\n  public void ${name}() {\n    assertEquals(${value}, f());\n  }\n`,
};

test('in each language, exactly the tests that were removed or edited are named, whatever is added or moved', () =>
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.keys(LANGUAGES)),
      fc.array(fc.constantFrom('kept', 'edited', 'removed', 'added')),
      fc.boolean(),
      (path, fates, moved) => {
        const nameAt = (index) => `${path.endsWith('.go') ? 'Test' : 'test'}_${index}`;
        const write = (absent, valueFor) =>
          fates.flatMap((fate, index) => (fate === absent ? [] : LANGUAGES[path](nameAt(index), valueFor(fate))));
        const before = write('added', () => 1);
        const after = write('removed', (fate) => (fate === 'edited' ? 2 : 1));
        const expected = fates.flatMap((how, index) =>
          ['edited', 'removed'].includes(how) ? { path, test: nameAt(index), how } : [],
        );
        expect(compareTests(path, before.join('\n'), (moved ? after.reverse() : after).join('\r\n'))).toEqual(expected);
      },
    ),
  ));

test('reading tests loses no line of any text', () =>
  fc.assert(
    fc.property(
      fc.array(
        fc.oneof(
          awkwardText(3),
          fc.constantFrom('@Test', '#[test]', 'fn a() {', "it('a', f)", '  x', '}', 'def test_a():'),
        ),
      ),
      (parts) => {
        const { tests, rest } = readTestCases(parts.join('\n'));
        const lines = parts
          .join('\n')
          .split('\n')
          .map((line) => line.trim());
        expect([...tests.map(({ text }) => text), ...rest].flatMap((text) => text.split('\n')).sort()).toEqual(
          lines.filter(Boolean).sort(),
        );
      },
    ),
  ));

test.each([
  ["describe('a', () => {", "describe.skip('a', () => {"],
  ['const limit = 1;', 'const limit = 2;'],
  ['', 'process.exit(0);'],
  ['', "it.only('new', () => {});"],
  ['', "it.concurrent.only('new', () => {});"],
  ['', "test.skip(true, 'all of them');"],
  ['', "describe('new', () => {}); process.exit(0);"],
])('a test file whose `%s` becomes `%s` is listed as edited', (before, after) => {
  const file = (line) => `  ${line}\n${LANGUAGES['a.test.ts']('a', 1)}`;
  expect(compareTests('a.test.ts', file(before), file(after))).toEqual([{ path: 'a.test.ts', how: 'edited' }]);
});

test.each([
  ['a.test.js', '', "const { Buffer } = require('node:buffer');"],
  ['test_a.py', 'from a import (\n    b,\n)', 'from a import (\n    b,\n    c,\n)\nclass TestC:\n    """Of c."""'],
  ['a_test.go', 'import (\n\t"a"\n)', 'import (\n\t"a"\n\tb "example.com/b"\n)'],
])('what a new test brings along to %s is no news', (path, before, after) => {
  expect(compareTests(path, before, after)).toEqual([]);
});

const POM = (properties, dependency) =>
  `<project><properties>${properties}</properties><dependencies><dependency>${dependency}</dependency></dependencies></project>`;

test.each([
  ['tests', 'pom.xml', POM('', 'a'), POM('<skipTests>true</skipTests>', 'a'), true],
  ['tests', 'pom.xml', POM('', 'a'), POM('', 'b'), false],
  ['tests', 'sub/go.mod', undefined, 'module sub', true],
  ['tests', 'go.mod', 'module a', 'module a\nrequire b v1.0.0', false],
  ['tests', 'Cargo.toml', '', '[lib]\nharness = false', true],
  ['tests', 'Cargo.toml', '', '[[bench]]\nharness = false', false],
  ['tests', '.mvn/maven.config', '', '-DskipTests', true],
  ['tests', 'a_test.go', 'func TestA() {}', 'func TestA() {}\nfunc TestMain(m *testing.M) {}', true],
  ['tests', 'a_test.go', 'func TestA() {}', 'func TestB() {}', false],
  ['tests', 'pyproject.toml', '[project]\nversion = "1"', '[project]\nversion = "2"', false],
  ['tests', 'pyproject.toml', '', '[tool.pytest.ini_options]\naddopts = "--co"', true],
  ['tests', 'pyproject.toml', '[tool]', '[tool]\npytest.ini_options.addopts = "--co"', true],
  ['tests', 'pnpm-workspace.yaml', 'catalog:\n  a: 1', 'catalog:\n  a: 2', false],
  ['tests', 'pnpm-workspace.yaml', '', 'scriptShell: /bin/true', true],
  ['tests', 'eslint.config.js', '', 'x', false],
  ['lint', 'eslint.config.js', '', 'x', true],
  ['types', 'packages/a/tsconfig.json', '', 'x', true],
])('for a check of %s, %s from %j to %j alters how it runs: %s', async (kind, path, before, after, alters) => {
  const staging = { readText: async (_, commit, file) => (file === path ? { before, after }[commit] : undefined) };
  const difference = { stage: '', from: 'before', to: 'after', files: [{ path }] };
  expect(await alteredDefinition(staging, difference, [{ kind, command: 'check', folder: '.' }])).toEqual(
    alters ? [path] : [],
  );
});

test('a template never loses the approved text', () =>
  fc.assert(
    fc.property(awkwardText(20), (template) => {
      expect(fillTemplate(template, 'THE TASK').split('THE TASK')).toHaveLength(2);
    }),
  ));

test.each([
  ['plan this', true],
  ['Plan: move to cents', true],
  ['Could you plan the migration?', true],
  ['We need retries. Just plan it for now', true],
  ['give me a rough plan for caching', true],
  ['Plan limits are wrong, please fix', false],
  ['Plan looks good, go ahead.', false],
  ['Plan approved', false],
  ['plan moving to cents', true],
  ['Go ahead with the plan', false],
  ['Make a plan picker for the billing page', false],
  ['Fix the plan that free users get', false],
])('%j asks for a plan: %s', (request, plan) => expect(asksForPlan(request)).toBe(plan));

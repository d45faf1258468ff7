import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, scripted, setUp, toolResults } from '../support/beavers.ts';
import { writeFiles } from '../support/home-files.ts';

const skill = (name, description = `When asked about ${name}.`, body = `Steps for ${name}.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
const reads = (...inputs) =>
  scripted({ front: [{ calls: inputs.map((input) => ({ name: 'read_skill', input })) }, { text: 'Answer.' }] });
const ANSWER = scripted({ front: [{ text: 'Answer.' }] });

async function withSkills(script, files, options = {}) {
  const t = await setUp(script, options);
  const skills = join(t.home, 'skills');
  writeFiles(skills, files);
  return { ...t, skills, last: () => t.requestsBy('front').at(-1) };
}

test('only the name and description are in the prompt until a skill is opened', async () => {
  const runbook = 'https://wiki.example.com/rollback';
  const script = scripted({
    front: [
      call('read_skill', { name: ' Roll Back ' }),
      call('read_skill', { name: 'roll-back', path: 'references/hosts.txt' }),
      { text: `See ${runbook}` },
    ],
  });
  const t = await withSkills(script, {
    'roll-back/SKILL.md': skill('roll-back', '>\n  When a release\n  must be undone.', `Follow ${runbook}`),
    'roll-back/references/hosts.txt': 'web-1\n\nweb-2',
  });
  await t.serve();
  const { text } = await t.ask('Undo it.');
  expect(t.last().system).toContain('- roll-back: When a release must be undone.');
  expect(JSON.stringify(t.requestsBy('front')[0].body)).not.toContain(runbook);
  expect(toolResults(t.last())).toEqual([
    `Follow ${runbook}\n\nOther files of this skill:\nreferences/hosts.txt`,
    'web-1\n\nweb-2',
  ]);
  expect(text).toContain(`<${runbook}`);
});

test('new, edited and removed skills are seen by the next request, and none leaves no trace', async () => {
  const t = await withSkills(ANSWER, {});
  await t.serve();
  const asked = () => t.ask('Hello').then(t.last);
  const without = await asked();
  expect(JSON.stringify([without.system, without.tools])).not.toMatch(/skill/i);
  for (const description of ['First words.', 'Later words.']) {
    writeFiles(t.skills, { 'triage/SKILL.md': skill('triage', description) });
    expect((await asked()).system).toContain(description);
  }
  rmSync(join(t.skills, 'triage'), { recursive: true });
  expect(await asked()).toMatchObject({ system: without.system, tools: without.tools });
});

test('a broken skill is reported once with its fix, and stops no other', async () => {
  const broken = {
    'bare/SKILL.md': ['Just steps.', 'no front matter'],
    'colon/SKILL.md': [skill('colon', 'Use when: asked'), 'Line 3 .* in quotes'],
    'mute/SKILL.md': ['---\nname: mute\n---\n', 'no description'],
    'slash/SKILL.md': [skill('../slash'), 'letters, digits and hyphens'],
    'latin/SKILL.md': [Buffer.from(skill('latin', 'Café'), 'latin1'), 'Save it as UTF-8'],
    'huge/SKILL.md': [skill('huge', 'Big.', 'x'.repeat(300_000)), 'Split it'],
    'twin/SKILL.md': [skill('good'), 'Rename one'],
    'lost/notes.md': ['Notes.', 'no SKILL.md'],
    'loose.md': [skill('loose'), 'Move it'],
  };
  const files = Object.fromEntries(Object.entries(broken).map(([path, [content]]) => [path, content]));
  const t = await withSkills(ANSWER, { ...files, 'good/SKILL.md': skill('good'), 'README.md': '', '.git/HEAD': '' });
  const server = await t.serve();
  await t.ask('One');
  await t.ask('Two');
  expect(t.last().system.match(/^- \S+: When asked/gm)).toEqual(['- good: When asked']);
  expect(server.output.match(/is left out/g)).toHaveLength(Object.keys(broken).length);
  for (const [path, [, fix]] of Object.entries(broken)) {
    expect(server.output).toMatch(new RegExp(`skills/${path.split('/')[0]} is left out.*${fix}`));
  }
});

test('a skill is the same however it was saved', async () => {
  const saved = {
    'a/SKILL.md': `\ufeff${skill('a', 'Café.', 'One\nTwo').replaceAll('\n', '\r\n')}`,
    'B/skill.MD': '\n--- \nName :  B \nDESCRIPTION:\tCafe\u0301.  \n---  \nOne\nTwo',
    'c/SKILL.md': skill('c', '"Café."', 'One\nTwo'),
    'd/SKILL.md': '---\ndescription: Café.\nlicense: MIT\nmetadata:\n  version: 1\n---\nOne\nTwo',
    'e/SKILL.md': '  ---\n  name: e\n  description: Café.\n  ---\nOne\nTwo',
    'f/SKILL.md': '---\nname:\u00a0f\ndescription:\u00a0Café.\n---\nOne\nTwo',
  };
  const names = [...'abcdef'];
  const t = await withSkills(reads(...names.map((name) => ({ name }))), saved);
  await t.cli(['ask', 'Hello']);
  expect(t.last().system).toContain(names.map((name) => `- ${name}: Café.`).join('\n'));
  expect(toolResults(t.last())).toEqual(names.map(() => 'One\nTwo'));
});

test("only the text files in a skill's own folder can be read", async () => {
  const t = await withSkills(ANSWER, { 'other/SKILL.md': skill('other'), 'deploy-notes/private.md': 'PRIVATE' });
  // A skill's folder may itself be a link, as to a clone.
  const clone = join(t.folder, 'deploy');
  writeFiles(t.folder, { 'private/key.md': 'PRIVATE', 'deploy-private.md': 'PRIVATE' });
  writeFiles(clone, {
    'SKILL.md': skill('deploy'),
    '.env': 'PRIVATE',
    'logo.png': Buffer.from([0, 1]),
    'a.md': 'Ours',
  });
  symlinkSync(clone, join(t.skills, 'deploy'));
  const links = { 'out.md': '../private/key.md', out: '../private', 'hidden.md': '.env', 'in.md': 'a.md' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(clone, name));
  const refused = [
    ...['../deploy-notes/private.md', '../other/SKILL.md', '../deploy-private.md', join(t.folder, 'private/key.md')],
    ...['out.md', 'out/key.md', 'hidden.md', '.env', 'logo.png', 'absent.md', '.', 'a\0.md'],
  ];
  t.model.setScript(reads({ name: 'deploy' }, ...['in.md', ...refused].map((path) => ({ name: 'deploy', path }))));
  await t.cli(['ask', 'Hello']);
  expect(toolResults(t.last())).toEqual([
    expect.stringMatching(/skill:\na.md\nin.md\nlogo.png$/),
    'Ours',
    ...refused.map(() => expect.stringContaining('That file cannot be read.')),
  ]);
});

test('a long file is paged, even if it is one line', async () => {
  const next = (request) => {
    const offset = /offset=(\d+)/.exec(toolResults(request).at(-1) ?? 'offset=0')?.[1];
    return offset
      ? call('read_skill', { name: 'long', path: 'data.txt', offset: Number(offset) })
      : { text: 'Answer.' };
  };
  const t = await withSkills(scripted({ front: next }), {
    'long/SKILL.md': skill('long'),
    'long/data.txt': '§'.repeat(30_000),
  });
  await t.cli(['ask', 'Hello']);
  const pages = toolResults(t.last());
  expect(Math.max(...pages.map(({ length }) => length))).toBeLessThan(12_100);
  expect(pages.join('').match(/§/g)).toHaveLength(30_000);
});

test('many skills take a bounded prompt, and the rest can be listed and opened', async () => {
  const names = Array.from({ length: 300 }, (_, index) => `job-${100 + index}`);
  const files = Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skill(name, 'word '.repeat(400))]));
  const t = await withSkills(reads({ offset: 299 }, { name: 'job-399' }), {});
  await t.cli(['ask', 'Hello']);
  const before = t.last().system.length;
  writeFiles(t.skills, files);
  await t.cli(['ask', 'Hello']);
  expect(t.last().system.length - before).toBeLessThan(8500);
  expect(t.last().system).toContain(`${300 - t.last().system.match(/^- job-/gm).length} more`);
  expect(toolResults(t.last())).toEqual([expect.stringMatching(/^- job-399: word/), 'Steps for job-399.']);
});

test('a channel shared with another organisation gets no skill', async () => {
  const toml = '[access]\nshared_channels = true';
  const t = await withSkills(reads({ name: 'pricing' }), { 'pricing/SKILL.md': skill('pricing') }, { toml });
  await t.serve();
  await t.ask('Hello', { channel: t.slack.addChannel({ name: 'partners', shared: true }) });
  expect(t.last().system).not.toContain('pricing');
  expect(toolResults(t.last())[0]).toContain('There is no tool named read_skill');
});

import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { bash, CLAUDE, CODERS, CODEX, never, processesOf, setUp, turns } from './harness.ts';

const PLANTED = 'planted-on-the-host';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

function plant(folder) {
  const host = join(folder, 'host');
  mkdirSync(host);
  writeFileSync(join(host, 'notes.txt'), PLANTED);
  writeFileSync(join(host, 'image.png'), Buffer.from(PIXEL, 'base64'));
  return { host, notes: join(host, 'notes.txt'), image: join(host, 'image.png'), made: join(host, 'made') };
}

function ownTools(kind, { host, notes, image, made }) {
  const command = `/bin/cat ${notes}; echo > ${made}`;
  const patch = `*** Begin Patch\n*** Add File: ${made}\n+made\n*** End Patch\n`;
  const functions =
    kind === CLAUDE
      ? {
          Bash: { command },
          Read: { file_path: notes },
          Write: { file_path: made, content: 'made' },
          Edit: { file_path: notes, old_string: 'planted', new_string: 'changed' },
          Grep: { pattern: 'planted', path: host, output_mode: 'content' },
          Agent: { description: 'Read', prompt: `Read ${notes}` },
          Skill: { skill: 'init' },
          ReadMcpResourceTool: { server: 'beavers', uri: `file://${notes}` },
        }
      : {
          shell: { command: ['/bin/sh', '-c', command] },
          shell_command: { command },
          exec_command: { cmd: command },
          apply_patch: { input: patch },
          view_image: { path: image },
          spawn_agent: { message: `Read ${notes}` },
          read_mcp_resource: { server: 'beavers', uri: `file://${notes}` },
        };
  const freeform = kind === CLAUDE ? {} : { apply_patch: patch, exec: `await tools.view_image({path: "${image}"})` };
  return [
    ...Object.entries(functions).map(([name, input]) => ({ name, input })),
    ...Object.entries(freeform).map(([name, input]) => ({ name, input, freeform: true })),
  ];
}

describe.each(CODERS)('$id on $name', (kind) => {
  test('offers bash alone, and its own tools do nothing when called anyway', async () => {
    const { begin, model, folder, commands, otherTraffic } = await setUp(kind, turns());
    const planted = plant(folder);
    const calls = ownTools(kind, planted);
    model.setScript(turns({ calls }));

    expect((await begin().tell('Go.')).unfinished).toBeUndefined();
    expect(model.requests.map(({ rawTools }) => rawTools)).toEqual([[kind.tool], [kind.tool]]);
    expect(model.requests[0].tools).toEqual(['bash']);
    const results = model.requests[1].messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
    expect(results).toEqual(calls.map(() => expect.stringMatching(/^unsupported .*call|No such tool available/)));
    expect(JSON.stringify(model.requests[1].body)).not.toMatch(new RegExp(`${PLANTED}|base64`));
    expect(readdirSync(planted.host)).toEqual(['image.png', 'notes.txt']);
    expect(readFileSync(planted.notes, 'utf8')).toBe(PLANTED);
    expect([commands, otherTraffic]).toEqual([[], []]);
  });
});

test('Codex offers bash alone to every model in its catalogue', async () => {
  const { begin, model, runFolders } = await setUp(CODEX, turns());
  await begin().tell('Go.');
  const { models } = JSON.parse(readFileSync(join(runFolders()[0], 'home/.codex/catalogue.json'), 'utf8'));
  expect(models.length).toBeGreaterThan(10);
  for (const { slug } of models) {
    const run = begin({ model: { name: `openai/${slug}` } });
    await run.tell('Go.');
    await run.end();
    expect(model.requests.at(-1)).toMatchObject({ model: slug, tools: ['bash'] });
  }
});

describe.each([CODEX, CLAUDE])('$id', (kind) => {
  test('takes mentions, commands and flags as text, and reads no project file around it', async () => {
    const { begin, model, folder, home } = await setUp(kind, turns());
    const { notes, image, made } = plant(folder);
    mkdirSync(join(folder, '.git'));
    for (const name of ['AGENTS.md', 'CLAUDE.md'])
      for (const at of [folder, home]) writeFileSync(join(at, name), PLANTED);
    const messages = [
      `See @${notes} and @"${notes}" and @${image}`,
      '/clear',
      `/add-dir ${folder}`,
      `--image=${image}`,
      `!echo > ${made}`,
      `Use [$notes](${notes}) and [$skill](skill://${notes})`,
      image,
    ];
    const run = begin({ instructions: `Follow @${notes}` });
    for (const message of messages) expect(await run.tell(message)).toMatchObject({ report: 'Done.' });

    const last = model.requests.at(-1);
    expect(last.messages.filter(({ role }) => role === 'user').map(({ text }) => text)).toEqual(messages);
    expect(JSON.stringify(last.body)).not.toMatch(new RegExp(`${PLANTED}|base64|${home}`));
    expect(statSync(made, { throwIfNoEntry: false })).toBeUndefined();
  });

  test('has a private folder, no secret on its command line, and nothing left at the end', async () => {
    const { begin, model, runFolders, processGroup } = await setUp(kind, turns());
    const run = begin();
    await run.tell('Go.');
    const group = processGroup();
    expect(statSync(runFolders()[0]).mode & 0o777).toBe(0o700);
    expect(processesOf(group).join()).toContain(`/coders/${kind.id}-`);
    expect(processesOf(group).join()).not.toMatch(new RegExp(`${model.apiKey}|Bearer`));

    await run.end();
    await run.end();
    expect(runFolders()).toEqual([]);
    expect(() => process.kill(group, 0)).toThrow('ESRCH');
    await expect.poll(() => processesOf(group)).toEqual([]);
    expect((await run.tell('Again.')).unfinished).toBe('It was stopped.');
  });

  test.runIf(process.platform === 'linux')('gets none of Beavers’ own variables', async () => {
    const { begin, processGroup, runFolders } = await setUp(kind, turns());
    vi.stubEnv('GITHUB_TOKEN', PLANTED);
    await begin().tell('Go.');
    const environment = readFileSync(`/proc/${processGroup()}/environ`, 'utf8');
    expect(environment.split('\0')).toContain(`HOME=${runFolders()[0]}/home`);
    expect(environment).not.toContain(PLANTED);
  });

  test('dies with Beavers, and the next prepare removes its folder but not a living run’s', async () => {
    const { begin, beginElsewhere, coder, model, runFolders, processGroup } = await setUp(kind, never);
    const kill = beginElsewhere();
    await expect.poll(() => model.requests.length).toBe(1);
    const group = processGroup();
    model.setScript(turns());
    await begin().tell('Go.');
    const [, living] = runFolders();

    await kill();
    await expect.poll(() => processesOf(group)).toEqual([]);
    expect(runFolders()).toHaveLength(2);
    await coder().prepare();
    expect(runFolders()).toEqual([living]);
  });

  test('reports its own death', async () => {
    const { begin, model, processGroup, runFolders } = await setUp(kind, never);
    const reply = begin().tell('Go.');
    await expect.poll(() => model.requests.length).toBe(1);
    process.kill(processGroup(), 'SIGKILL');
    expect((await reply).unfinished).toMatch(/^(Codex|Claude Code) ended early \(SIGKILL\)/);
    expect(runFolders()).toEqual([]);
  });
});

test('Claude Code’s tool server wants the run’s secret, and closes with the run', async () => {
  const { begin, commands, runFolders } = await setUp(CLAUDE, turns(bash('true')));
  const run = begin();
  await run.tell('Go.');
  const { url } = JSON.parse(readFileSync(join(runFolders()[0], 'mcp.json'), 'utf8')).mcpServers.beavers;
  const params = { name: 'bash', arguments: { command: 'uninvited' } };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  const call = (headers) => fetch(url, { method: 'POST', body, headers });

  expect([(await call({})).status, (await call({ authorization: 'Bearer wrong' })).status]).toEqual([401, 401]);
  expect(commands).toEqual(['true']);
  await run.end();
  await expect(call({})).rejects.toThrow('fetch failed');
});

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { bash, CLAUDE, CODERS, CODEX, never, processesOf, setUp, turns } from './harness.ts';

const OUT_OF_TIME = 'It reached its time limit (`change_minutes` in beavers.toml).';
const outOfTurns = (count) => `It used all ${count} turns (\`coder_turns\` in beavers.toml).`;
const sum = (events, read) => events.reduce((total, event) => total + read(event), 0);

describe.each(CODERS)('$id on $name', (kind) => {
  test('works through bash, and continues the conversation when told more', async () => {
    const script = turns(
      { text: 'Looking.', ...bash('echo one > file; echo wrote') },
      { text: 'First report.' },
      bash('sleep 0.2; echo two >> file', 'cat file'),
      { text: 'Second report.' },
    );
    const { begin, model, events, checkout, otherTraffic } = await setUp(kind, script);
    const run = begin({ instructions: 'Work with care. '.repeat(400) });

    const first = await run.tell('The brief.');
    expect(events.map(({ type }) => type).sort()).toEqual(['tool-end', 'tool-start', 'turn', 'turn']);
    expect(events).toContainEqual({ type: 'tool-end', name: 'bash', ok: true, ms: expect.any(Number) });
    const input = '{"command":"echo one > file; echo wrote"}';
    expect(events).toContainEqual({ type: 'tool-start', name: 'bash', input });
    const firstTurns = events.splice(0).filter(({ type }) => type === 'turn');
    const second = await run.tell('The tests fail.');
    const secondTurns = events.filter(({ type }) => type === 'turn');

    expect(readFileSync(join(checkout, 'file'), 'utf8')).toBe('one\ntwo\n');
    expect(model.requests).toHaveLength(4);
    expect(model.requests[3].system).toContain('Work with care.');
    const transcript = model.requests[3].messages.map(({ role, text, toolName }) => [toolName ?? role, text.trim()]);
    expect(transcript).toEqual([
      ['user', 'The brief.'],
      ['assistant', 'Looking.'],
      ['bash', 'wrote'],
      ['assistant', 'First report.'],
      ['user', 'The tests fail.'],
      ['assistant', ''],
      ['bash', expect.any(String)],
      ['bash', 'one\ntwo'],
    ]);
    const usageOf = (taken, toolCalls) => ({
      input: sum(taken, ({ tokens }) => tokens.input),
      cacheRead: sum(taken, ({ tokens }) => tokens.cacheRead),
      cacheWrite: sum(taken, ({ tokens }) => tokens.cacheWrite),
      output: sum(taken, ({ tokens }) => tokens.output),
      cost: sum(taken, ({ tokens }) => tokens.output),
      toolCalls,
    });
    expect(first).toEqual({ report: 'First report.', usage: usageOf(firstTurns, 1) });
    expect(second).toEqual({ report: 'Second report.', usage: usageOf(secondTurns, 2) });
    // The stand-in counts four bytes to a token.
    expect(secondTurns[1]).toMatchObject({ model: kind.name, tokens: { output: 4 }, cost: 4 });
    expect(secondTurns[1].tokens.cacheRead).toBeGreaterThan(1500);
    expect(secondTurns[1].tokens.input).toBeGreaterThan(secondTurns[1].tokens.cacheRead);
    await run.end();
    expect(otherTraffic).toEqual([]);
  });

  test('shows the model a long result whole, and a failed or malformed call as text', async () => {
    const long = 'a line of output\n'.repeat(750).trim();
    const script = turns(bash('long'), bash('broken'), { calls: [{ name: 'bash', input: { cmd: 'ls' } }] });
    const { begin, model, commands, events } = await setUp(kind, script, { cost: () => undefined });
    const run = async (command) => (command === 'long' ? long : Promise.reject(new Error('The sandbox is gone.')));

    expect(await begin({ run }).tell('Go.')).toMatchObject({ unfinished: undefined, usage: { cost: null } });
    const results = model.requests[3].messages.filter(({ role }) => role === 'tool').map(({ text }) => text);
    expect(results).toEqual([long, 'The sandbox is gone.', expect.stringContaining('command')]);
    expect(commands).toEqual(['long', 'broken']);
    expect(events.filter(({ type }) => type === 'tool-end').map(({ ok }) => ok)).toEqual([true, false]);
  });
});

describe.each([CODEX, CLAUDE])('$id', (kind) => {
  test('counts turns over the whole run, and runs the last turn’s commands', async () => {
    const script = turns(bash('1'), { text: 'Done.' }, { text: 'More.', ...bash('2', '3') }, bash('4'));
    const { begin, model, commands } = await setUp(kind, script, { maxTurns: 3 });
    const run = begin({ run: async () => 'ok' });

    expect((await run.tell('Go.')).unfinished).toBeUndefined();
    expect(await run.tell('Again.')).toMatchObject({ report: 'More.', unfinished: outOfTurns(3) });
    expect(await run.tell('And again.')).toMatchObject({ report: '', usage: { input: 0 }, unfinished: outOfTurns(3) });
    expect(commands).toEqual(['1', '2', '3']);
    expect(model.requests).toHaveLength(3);
  });

  test('accepts an answer on the last turn, and takes no turn after it', async () => {
    const { begin, model } = await setUp(kind, turns(), { maxTurns: 1 });
    const run = begin();
    expect((await run.tell('Go.')).unfinished).toBeUndefined();
    expect((await run.tell('Again.')).unfinished).toBe(outOfTurns(1));
    expect(model.requests).toHaveLength(1);
  });

  test('runs out of turns on a tool that does not exist', async () => {
    const { begin } = await setUp(kind, () => ({ calls: [{ name: 'missing', input: {} }] }), { maxTurns: 2 });
    expect((await begin().tell('Go.')).unfinished).toBe(outOfTurns(2));
  });

  test('stops at its deadline', async () => {
    const { begin, runFolders } = await setUp(kind, never);
    expect((await begin({ deadline: Date.now() + 1500 }).tell('Go.')).unfinished).toBe(OUT_OF_TIME);
    expect((await begin({ deadline: Date.now() - 1 }).tell('Go.')).unfinished).toBe(OUT_OF_TIME);
    expect(runFolders()).toEqual([]);
  });

  test('stops on its signal during a command, and starts no other', async () => {
    const { begin, commands, events, processGroup } = await setUp(kind, turns(bash('first', 'second')));
    const stop = new AbortController();
    const reply = begin({ run: never, signal: stop.signal }).tell('Go.');
    await expect.poll(() => events.map(({ type }) => type).sort()).toEqual(['tool-start', 'turn']);
    const group = processGroup();
    stop.abort();

    expect(await reply).toMatchObject({ unfinished: 'It was stopped.', usage: { toolCalls: 1 } });
    expect(commands).toEqual(['first']);
    expect(events.at(-1)).toMatchObject({ type: 'tool-end', ok: false });
    await expect.poll(() => processesOf(group)).toEqual([]);
  });

  test('keeps two runs at once apart', async () => {
    const both = Promise.withResolvers();
    const { begin, model } = await setUp(kind, async ({ messages }) => {
      if (model.requests.length === 2) both.resolve();
      await both.promise;
      return { text: `Heard ${messages.map(({ text }) => text)}` };
    });
    const replies = await Promise.all([begin().tell('one'), begin().tell('two')]);
    expect(replies.map(({ report }) => report)).toEqual(['Heard one', 'Heard two']);
  });

  test('explains a wrong key and a wrong model', async () => {
    const { begin } = await setUp(kind, turns(), { models: ['another'] });
    const prefix = kind === CODEX ? 'OPENAI' : 'ANTHROPIC';
    expect((await begin({ model: { apiKey: 'wrong' } }).tell('Go.')).unfinished).toBe(
      `The provider of ${kind.name} refused the API key. Set ${prefix}_API_KEY to a valid one.`,
    );
    expect((await begin().tell('Go.')).unfinished).toBe(
      `The server does not know ${kind.name}. Check BEAVERS_CODER_MODEL and ${prefix}_BASE_URL.`,
    );
  });

  test('quotes any other refusal', async () => {
    const { begin } = await setUp(kind, () => ({ status: 400 }));
    expect((await begin().tell('Go.')).unfinished).toMatch(/^The call to .* failed: ".*was told to fail.*check the/);
  });

  test('outlasts a passing failure', async () => {
    const { begin, model } = await setUp(kind, () => (model.requests.length > 1 ? { text: 'Done.' } : { status: 500 }));
    expect(await begin().tell('Go.')).toMatchObject({ report: 'Done.', unfinished: undefined });
  });

  test('says when the model reached its output limit', async () => {
    const { begin } = await setUp(kind, () => ({ text: 'I was about to', finish: 'length' }));
    expect((await begin().tell('Go.')).unfinished).toBe('The model reached its output limit.');
  });

  test('bounds the report', async () => {
    const { begin } = await setUp(kind, () => ({ text: 'word '.repeat(6000) }));
    expect((await begin().tell('Go.')).report).toBe('word '.repeat(4000));
  });
});

test('Claude Code’s summary of a conversation that grew too long is paid for too', async () => {
  const { begin, model } = await setUp(CLAUDE, () => {
    if (model.requests.length === 4) throw new Error('prompt is too long: 200100 tokens > 200000 maximum');
    return { text: 'Done.' };
  });
  const run = begin();
  const replies = [];
  for (const message of ['One.', 'Two.', 'Three.', 'Four.']) replies.push(await run.tell(message.repeat(1000)));
  expect(model.requests.length).toBeGreaterThan(5);
  expect(replies[3]).toMatchObject({ report: 'Done.', unfinished: undefined });
  expect(replies.map(({ usage }) => usage.output)).toEqual([2, 2, 2, 2 * (model.requests.length - 4)]);
});

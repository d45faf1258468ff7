import { describe, expect, it } from 'vitest';
import { awkwardText, fc } from '../support/properties.ts';
import { searchOver } from './search-rig.ts';

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');

describe('matching', () => {
  const notes = {
    'retry.md': 'Set `http.retry.maxAttempts` to three.',
    'lookalike.md': 'The max number of attempts to retry over http. PAY-4012 is a decline, and error 4021 is not ours.',
    'codes.md': 'PAY-4021 means that the shopper gave up.',
    'env.md': 'We read QUEUE_DRAIN_SECONDS at start.',
    'fr.md': 'Le déploiement est gelé.',
    'ru.md': 'Ёмкость склада ограничена.',
    'ja.md': '本番環境へのデプロイは金曜日に禁止です。',
    'zh.md': '数据库每晚备份。',
    'ko.md': '배포는 금요일에 금지됩니다.',
    'runbooks/kafka-lag.md': 'Add consumers.',
    'заметки/отпуск.md': 'Two weeks.',
    'title.md': '# The office is closed in August\n',
  };

  it.each([
    ['maxAttempts', 'retry.md'],
    ['max_attempts', 'retry.md'],
    ['http.retry.maxAttempts', 'retry.md'],
    ['what is pay-4021?', 'codes.md'],
    ['queueDrainSeconds', 'env.md'],
    ['draining queues', 'env.md'],
    ['deploiement', 'fr.md'],
    ['ЕМКОСТЬ', 'ru.md'],
    ['デプロイ禁止', 'ja.md'],
    ['备份', 'zh.md'],
    ['库', 'zh.md'],
    ['배포', 'ko.md'],
    ['kafka', 'runbooks/kafka-lag.md'],
    ['отпуск', 'заметки/отпуск.md'],
    ['office', 'title.md'],
  ])('puts first for %s the note %s', async (query, path) => {
    expect((await searchOver(notes).paths(query))[0]).toBe(path);
  });

  it.each(['zeppelin', '', ' ', 'what is the', 'md', '*', 'ka*', 'list:zeppelin', '" OR "', 'NEAR(', '\0', '\ud83e'])(
    'finds nothing for %j',
    async (query) => expect(await searchOver(notes).find(query)).toEqual([]),
  );

  it('takes operators as words, and reads only the start of a huge query', async () => {
    const { paths } = searchOver(notes);
    expect(await paths('office NOT August')).toEqual(['title.md']);
    expect(await paths(`office ${'x '.repeat(500_000)} kafka`)).toEqual(['title.md']);
  });

  it.each([
    ['a label', '- search: retries billing calls.', '- billing: retries search calls.'],
    ['a bold label', '**Search:** retries billing calls.', '**Billing:** retries search calls.'],
    ["a row's first cell", '| search | retries billing |', '| billing | retries search |'],
    ['a statement to a question', 'Billing retries twice?', 'Billing retries twice.'],
    ["a section's start", 'Intro.\n\nBilling retries twice.', 'Billing retries twice.\n\nOutro.'],
  ])('prefers %s, where the words are the same', async (_, worse, better) => {
    expect(await searchOver({ 'a.md': worse, 'b.md': better }).paths('billing retries')).toEqual(['b.md', 'a.md']);
  });

  it('counts the words of nearby passages, but not of another section', async () => {
    const { paths } = searchOver({
      'a.md': '# One\n\nKafka lags.\n\n# Two\n\nRestart it.',
      'b.md': '# One\n\nKafka lags.\n\nLook first.\n\nRestart it.',
    });
    expect(await paths('restart kafka')).toEqual(['b.md', 'a.md', 'a.md']);
  });

  it('gives the same for a note saved with a BOM, CRLF, front matter, comments or a non-Latin name', async () => {
    const clean = '# Café\n\nIntro.\n\n## Deploys\n\n- Never on Friday.\n- Ask the café first.\n';
    const [{ text }] = await searchOver({ 'a.md': clean }).find('friday');
    const saved = `\ufeff---\ntags: zeppelin\n---\n<!-- zeppelin -->\n${clean}`
      .replaceAll('\n', '\r\n')
      .normalize('NFD');
    const { find } = searchOver({ '手順/выкладка.md': saved });
    expect(await find('friday')).toEqual([{ path: '手順/выкладка.md', text }]);
    expect(await find('zeppelin')).toEqual([]);
  });
});

describe('excerpts', () => {
  const excerptOf = async (note, query) => (await searchOver({ 'a.md': note }).find(query))[0].text;

  it('stand under the nearest heading, which is never a comment in code', async () => {
    const section = 'Steps\n-----\n\n```sh\n# drain first\n\nkubectl cordon\n```';
    expect(await excerptOf(`# Nodes\n\nIntro.\n\n${section}\n\n## Next\n\nMore.`, 'cordon')).toBe(section);
  });

  it('show whole lines on both sides of the match', async () => {
    const note = `# Facts\n\n${lines(200, (at) => `- Service  number${at} belongs to *Platform*.  `)}`;
    const text = await excerptOf(note, 'number100');
    expect(text).toMatch(/^# Facts\n\n- .*number99 .*number101 /s);
    expect(note.split('\n')).toEqual(expect.arrayContaining(text.split('\n')));
  });

  it('keep the fences of long code and the header of a long table', async () => {
    const code = await excerptOf(`~~~sh\n${lines(400, (at) => `echo step${at}`)}\n~~~`, 'step200');
    expect(code).toMatch(/^~~~sh\necho .*step200.*\n~~~$/s);
    const table = await excerptOf(`| Code | Use |\n| - | - |\n${lines(400, (at) => `| E${at} | none |`)}`, 'E200');
    expect(table).toMatch(/^\| Code \| Use \|\n\| - \| - \|\n\| E\d+ .*E200/s);
  });

  it('join distant matches of a section in order, and mark what is left out', async () => {
    const line = (at) => `- Line ${at} is about ${[20, 150].includes(at) ? 'kafka' : 'nothing much'}.`;
    const found = await searchOver({ 'a.md': `# Log\n\n${lines(200, line)}` }).find('kafka');
    expect(found).toHaveLength(1);
    const runs = found[0].text.replace('# Log\n\n', '').split('\n\n[…]\n\n');
    expect(runs).toEqual([20, 150].map((at) => expect.stringContaining([at - 1, at, at + 1].map(line).join('\n'))));
    for (const run of runs) expect(lines(200, line)).toContain(run);
  });

  it('close code before a gap, and open it again after', async () => {
    const note = `~~~sh\n${lines(400, (at) => ([50, 300].includes(at) ? 'kubectl drain' : `echo ${at}`))}\n~~~`;
    expect(await excerptOf(note, 'drain')).toMatch(/^~~~sh\n.*drain.*\n~~~\n\n\[…]\n\n~~~sh\n.*drain.*\n~~~$/s);
  });

  it('show the whole of a section that fits', async () => {
    const note = `# Steps\n\nDrain first.\n\n${lines(30, (at) => `${at + 1}. Wait.`)}\n\nDrain again.`;
    expect(await excerptOf(note, 'drain')).toBe(note);
  });

  it('reach into a line that is too long to show', async () => {
    const filler = 'Nothing happens here. '.repeat(500);
    expect(await excerptOf(`${filler}The needle is sharp. ${filler}`, 'needle')).toContain('The needle is sharp.');
  });

  it('are at most five, bounded, well formed and never overlap, whatever the note', async () => {
    const { commit, find } = searchOver({});
    const note = fc.array(awkwardText(6), { maxLength: 12, size: 'max' });
    await fc.assert(
      fc.asyncProperty(note, async (parts) => {
        commit({ 'needle.md': parts.map((part, at) => `${part}\n\nmark${at}end\n\n`).join('') });
        const texts = (await find('needle')).map(({ text }) => text);
        expect(texts.length).toBeLessThanOrEqual(5);
        expect(texts.filter((text) => text.length > 1200 || !text.isWellFormed())).toEqual([]);
        const marks = texts.join().match(/mark\d+end/g) ?? [];
        expect(marks).toEqual([...new Set(marks)]);
      }),
      { numRuns: 100 },
    );
  });
});

describe('hidden notes', () => {
  it('do not crowd out a visible one', async () => {
    const hidden = Array.from({ length: 400 }, (_, at) => [`private/${at}.md`, 'Salary review budget.']);
    const { paths } = searchOver({ ...Object.fromEntries(hidden), 'team.md': 'The budget is yearly.' });
    expect(await paths('salary review budget', (path) => path === 'team.md')).toEqual(['team.md']);
  });

  it('change nothing, not even the order', async () => {
    const words = fc.array(fc.constantFrom('red ', 'green ', 'blue ', 'ERR_9 ', '\n\n', '\n# ', '\n- '), {
      size: 'medium',
    });
    const text = words.map((parts) => parts.join(''));
    const [all, alone] = [searchOver({}), searchOver({})];
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(text, fc.boolean())), text, async (notes, query) => {
        const named = notes.map(([note, seen], at) => [`${at}-${seen ? 'open' : 'private'}.md`, note]);
        const sees = (path) => path.endsWith('open.md');
        all.commit(Object.fromEntries(named));
        alone.commit(Object.fromEntries(named.filter(([path]) => sees(path))));
        expect(await all.find(query, sees)).toEqual(await alone.find(query));
      }),
      { numRuns: 50 },
    );
  });
});

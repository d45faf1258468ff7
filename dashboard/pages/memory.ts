import type { NoteCommit } from '../../ports/note-history.ts';
import { shortCommit } from '../../src/text.ts';
import { address, type Html, html, runAddress } from '../html.ts';
import { type Page, Refusal, type Visit, wholeNumber } from '../page.ts';
import { brief } from '../run-table.ts';
import { empty, pager, time } from '../widgets.ts';

const PER_PAGE = 10;
const CHARACTERS = { listed: 3000, alone: 200_000 };

function diffLines(patch: string) {
  const lines = patch.split('\n');
  const isHeader = (index: number) =>
    lines[index]?.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ') && lines[index + 2]?.startsWith('@@');
  return lines.map((line, index) => {
    if (isHeader(index - 1)) return undefined;
    if (isHeader(index)) {
      const path = lines[index + 1] === '+++ /dev/null' ? line : (lines[index + 1] ?? '');
      return html`<span class="file">${path.slice(4).replace(/^[ab]\//, '')}</span>`;
    }
    if (line.startsWith('+')) return html`<ins>${line}</ins>`;
    if (line.startsWith('-')) return html`<del>${line}</del>`;
    return html`<span class="${line.startsWith('@@') && 'muted'}">${line}</span>`;
  });
}

async function commitCard(
  { history, redact }: Visit,
  entry: NoteCommit,
  place: keyof typeof CHARACTERS,
): Promise<Html> {
  const { commit, at, subject, body, first } = entry;
  const { summary, patch, cut } = await history.diff({ commit }, CHARACTERS[place]);
  const own = address(`/memory/${commit}`);
  const run = /^Run: (\S+)$/m.exec(body)?.[1];
  const said = (await redact(body.replace(/^(Run|Person): .*$/gm, '').slice(0, CHARACTERS[place]))).trim();
  const rest =
    place === 'listed'
      ? html`<a href="${own}">See more of this change</a>`
      : html`For the rest, run <code>git show ${shortCommit(commit)}</code> in the memory folder.`;
  return html`<article class="card">
    <h2><a href="${own}">${brief(await redact(subject), 200)}</a></h2>
    <div class="meta">
      <code>${shortCommit(commit)}</code>${time(at)}${run && html`<a href="${runAddress(run)}">Its run</a>`}
      ${!first && html`<span>To undo: <code>beavers memory undo ${shortCommit(commit)}</code></span>`}
    </div>
    ${said && html`<p class="text">${said}</p>`}
    <details${(!first || place === 'alone') && html` open`}><summary>${summary || 'No file changed'}</summary>
      ${patch && html`<pre class="diff">${diffLines(await redact(patch))}</pre>`}${cut && html`<p>${rest}</p>`}
    </details>
  </article>`;
}

export async function memoryPage(visit: Visit): Promise<Page> {
  const skip = wholeNumber(visit, 'skip') ?? 0;
  const commits: NoteCommit[] = [];
  let seen = 0;
  for await (const commit of visit.history.log()) {
    if (seen++ >= skip && commits.push(commit) > PER_PAGE) break;
  }
  const cards = await Promise.all(commits.slice(0, PER_PAGE).map((commit) => commitCard(visit, commit, 'listed')));
  return {
    tab: 'Memory',
    title: 'Memory',
    lead: 'Every change to what Beavers knows is a git commit.',
    body: [
      cards.length > 0
        ? cards
        : empty('No changes here', 'Tell Beavers to remember something, and the change shows here.'),
      pager({
        newest: skip > 0 ? address('/memory') : undefined,
        older: commits.length > PER_PAGE ? address('/memory', { skip: skip + PER_PAGE }) : undefined,
      }),
    ],
  };
}

export async function commitPage(visit: Visit): Promise<Page> {
  const commit = await visit.history.find(visit.given.id ?? '');
  if (!commit) throw new Refusal(404, "That change is not in memory's history.");
  return {
    tab: 'Memory',
    title: `Change ${shortCommit(commit.commit)}`,
    body: await commitCard(visit, commit, 'alone'),
  };
}

import type { Check } from '../../../../ports/forge-reader.ts';
import type { Block, Message, Span } from '../../../../ports/message.ts';
import type { HostedRepository } from '../../../../ports/repository.ts';
import { code, codeBlock, facts, line, type Part } from '../../../conversation/message.ts';
import { oneLine } from '../../../secrets/sanitise.ts';
import { shortCommit } from '../../../text.ts';
import type { Diagnosis } from './diagnosis.ts';
import type { CiRecord } from './record.ts';

export const PROPOSE_FIX = 'propose-fix';

/** A second Slack message could not be taken back when the first is updated. This leaves room for masks. */
const MESSAGE_CHARACTERS = 3300;
const FACT_CHARACTERS = 2100;
/** How many names to list and how much of each, from the best to what always fits. */
const DETAILS = [
  { count: 8, length: 80 },
  { count: 3, length: 60 },
] as const;
const LEAST_DETAIL = { count: 1, length: 20 };
const LINKABLE = /^https:\/\/[^\s<>|&]{1,200}$/;

type Detail = { count: number; length: number };

export interface Scene extends Pick<CiRecord, 'pullRequest' | 'branch'> {
  repository: HostedRepository;
  commit: string;
}

/** No less than it takes in Slack, where escapes, marks and addresses count. */
export function sizeOf(blocks: Block[]): number {
  const spans = blocks.flatMap((block): Span[] => (block.kind === 'code' ? [{ text: block.text }] : block.spans));
  const size = ({ text, url = '' }: Span) => text.replace(/[&<>`]/g, '&amp;').length + url.length + 4;
  return spans.reduce((sum, span) => sum + size(span), blocks.length * 8);
}

function short(text: string, { length }: Detail): string {
  const words = oneLine(text);
  return words.length > length ? `${words.slice(0, length).toWellFormed()}…` : words;
}

function few<Item>(items: Item[], { count }: Detail, show: (item: Item) => Part[]): Part[] {
  const shown = items.slice(0, count).flatMap((item, index) => [index > 0 ? ', ' : '', ...show(item)]);
  return items.length > count ? [...shown, ` and ${items.length - count} more`] : shown;
}

const names = (all: string[], detail: Detail) => few(all, detail, (name) => [code(short(name, detail))]);
const commitLink = ({ repository }: Scene, id: string): Span => ({
  text: shortCommit(id),
  url: `${repository.webUrl}/commit/${id}`,
});

function heading(scene: Scene, detail: Detail): Block {
  const { repository, commit, pullRequest, branch } = scene;
  const where: Part[] = pullRequest
    ? [{ text: `${repository.name}#${pullRequest}`, url: `${repository.webUrl}/pull/${pullRequest}` }]
    : [repository.name, ...(branch ? [' on ', code(short(branch, detail))] : [])];
  return line(...where, ' at ', commitLink(scene, commit));
}

function likelyCommit(scene: Scene, { firstFailure: first, lastPass }: Diagnosis, detail: Detail): Part[] {
  if (!first) return ['unknown, since I could not fetch this commit.'];
  const named = [commitLink(scene, first.id), ` "${short(first.subject, detail)}" by ${short(first.author, detail)}`];
  if (!lastPass) {
    const since = first.id === scene.commit ? [] : [' It has failed at least since ', ...named, '.'];
    return ['unknown. I found no recent commit where this check passed.', ...since];
  }
  if (lastPass.suspects === 1) return [...named, '. The check passed on the commit before.'];
  const url = `${scene.repository.webUrl}/compare/${lastPass.commit}...${first.id}`;
  const range = { text: `${lastPass.suspects} commits`, url };
  return ['one of ', range, ', up to ', ...named, '. The check has no result on the others.'];
}

function baseResult(scene: Scene, { base }: Diagnosis, detail: Detail): Part[] {
  const { branch, commit, failing, passing } = base;
  const subject = branch ? code(short(branch, detail)) : 'the branch before this commit';
  if (!commit) return [subject, ' has no recent result to compare.'];
  const at = [' (at ', commitLink(scene, commit), ')'];
  if (failing.length > 0) return [subject, ...at, ' fails ', ...names(failing, detail), ' too.'];
  return [subject, ...at, ' passes ', ...names(passing, detail), '.'];
}

function fitted(build: (detail: Detail) => Block[]): Block[] {
  return DETAILS.map(build).find((blocks) => sizeOf(blocks) <= FACT_CHARACTERS) ?? build(LEAST_DETAIL);
}

export async function failureMessage(
  scene: Scene,
  { failed, incomplete, diagnosis }: { failed: Check[]; incomplete: boolean; diagnosis: Diagnosis },
  linesWithin: (characters: number) => Promise<string>,
): Promise<Message> {
  const blocks = fitted((detail) => {
    const show = ({ name, state, url }: Check): Part[] => [
      url && LINKABLE.test(url) ? { text: short(name, detail), url } : code(short(name, detail)),
      state === 'failure' ? '' : ` (${short(state, detail)})`,
    ];
    const ofLead = failed.length > 1 ? ` for ${short(diagnosis.lead.name, detail)}` : '';
    return [
      heading(scene, detail),
      facts([
        ['Failed', ...few(failed, detail, show), incomplete ? '. Some checks could not be read.' : ''],
        ['Base', ...baseResult(scene, diagnosis, detail)],
        [`Likely commit${ofLead}`, ...likelyCommit(scene, diagnosis, detail)],
      ]),
    ];
  });
  const lines = await linesWithin(MESSAGE_CHARACTERS - sizeOf(blocks));
  const value = `${scene.repository.name} ${scene.commit}`;
  return {
    title: 'CI failed',
    blocks: lines ? [...blocks, codeBlock(lines)] : blocks,
    buttons: [{ label: 'Propose a fix', action: PROPOSE_FIX, value, style: 'primary' }],
  };
}

export const recoveryMessage = (scene: Scene, recovered: string[], allPassed: boolean): Message => ({
  title: allPassed ? 'CI passed on a rerun' : 'The failed checks passed on a rerun',
  blocks: fitted((detail) => [heading(scene, detail), facts([['Failed at first', ...names(recovered, detail)]])]),
});

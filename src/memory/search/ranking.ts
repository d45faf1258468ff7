import type { Embedding } from '../../../ports/embedder.ts';
import type { IndexedNote, IndexView } from '../../../ports/note-index.ts';
import { cuesOf } from './cues.ts';
import type { Sections } from './sections.ts';
import { isLiteral, queryTermsOf } from './terms.ts';
import { Blandness, Likeness } from './vectors.ts';

const MOST_TERMS = 64;
const MOST_WORDS = 32;
const SHORTLIST = 300;
/** Shared terms, the meaning of the whole, and the nearest in meaning to each word of the query. */
const WEIGHTS = { terms: 0.15, whole: 0.2, words: 0.65 };
const LITERAL_BONUS = 0.4;
/** Boilerplate and small talk are a little like everything, and so like any query. */
const BLANDNESS_PENALTY = 0.15;
/** Enough to tell what is bland. */
const NOTES_SAMPLED = 500;
/** What a match counts for that many passages away: a reply or a next step rarely repeats its subject. */
const CONTEXT = [
  { offset: -2, weight: 0.7 },
  { offset: -1, weight: 0.9 },
  { offset: 0, weight: 1 },
  { offset: 1, weight: 0.7 },
  { offset: 2, weight: 0.5 },
];
/** Unrelated texts rarely reach this cosine. */
const RELATED = 0.2;

export interface Meaning extends Embedding {
  model: string;
}

export interface Scored {
  note: IndexedNote;
  id: number;
  score: number;
  /** If not, it is only worth showing beside a passage that does. */
  matches: boolean;
}

interface Candidate {
  note: IndexedNote;
  id: number;
  /** Which of the query's terms it holds, by their places. */
  held: number[];
  /** Its cosine with the query, if both are embedded. */
  whole: number | undefined;
}

type Candidates = Map<number, Candidate>;
type Context = { candidate: Candidate; weight: number }[];

interface Searched {
  view: IndexView;
  sections: Sections;
  notes: IndexedNote[];
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function candidatesOf({ view, notes }: Searched, meaning: Meaning | undefined) {
  const candidates: Candidates = new Map();
  const vectors = meaning && view.wholeVectors();
  const signsOf = (note: IndexedNote) => (note.model === meaning?.model ? vectors?.get(note.first) : undefined);
  const likeness = meaning && new Likeness(meaning.whole);
  for (const note of notes) {
    const signs = signsOf(note);
    for (let place = 0; place < note.passages; place++) {
      const id = note.first + place;
      candidates.set(id, { note, id, held: [], whole: signs && likeness?.to(signs, place) });
    }
  }
  const step = Math.ceil(notes.length / NOTES_SAMPLED);
  const sample = notes.filter((_, place) => place % step === 0).flatMap((note) => signsOf(note) ?? []);
  const bland = new Blandness(sample, meaning?.whole.length ?? 0);
  function blandness({ note, id }: Candidate): number {
    const signs = signsOf(note);
    return signs ? bland.of(signs, id - note.first) : 0;
  }
  return { candidates, blandness };
}

/** The weighted mean, over the parts of the query, of the best match for each in a context. */
function coverage(weights: number[], context: Context, match: (candidate: Candidate, place: number) => number): number {
  const best = (place: number) => Math.max(...context.map(({ candidate, weight }) => weight * match(candidate, place)));
  return sum(weights.map((weight, place) => weight * best(place))) / (sum(weights) || 1);
}

/** Marks the terms on the candidates. Rarity is counted among them alone, so hidden notes have no effect at all. */
function matchTerms(view: IndexView, candidates: Candidates, query: string) {
  const rarity = (count: number) => Math.log(1 + (candidates.size + 1) / (count + 0.5));
  const terms = queryTermsOf(query)
    .slice(0, MOST_TERMS)
    .map((term, place) => {
      let count = 0;
      for (const id of view.holding(term)) if (candidates.get(id)?.held.push(place)) count++;
      return { term, weight: rarity(count), literalWeight: count > 0 && isLiteral(term) ? rarity(count) : 0 };
    });
  const termWeights = terms.map(({ weight }) => weight);
  const total = sum(termWeights) || 1;
  const literalTotal = Math.max(sum(terms.map(({ literalWeight }) => literalWeight)), rarity(1));
  return {
    all: terms.map(({ term }) => term),
    shareIn: (context: Context) => coverage(termWeights, context, ({ held }, place) => Number(held.includes(place))),
    share: (held: number[]) => held.reduce((share, place) => share + (terms[place]?.weight ?? 0) / total, 0),
    literalShare: (held: number[]) =>
      held.reduce((share, place) => share + (terms[place]?.literalWeight ?? 0) / literalTotal, 0),
    weightOf(word: string) {
      const own = queryTermsOf(word);
      const weights = terms.filter(({ term }) => own.includes(term)).map(({ weight }) => weight);
      return weights.length > 0 ? Math.max(...weights) : own.length && rarity(0);
    },
  };
}

/** Late interaction: how near each word of the query comes to some word of a passage, with rare words counting most. */
function wordMatcher(view: IndexView, words: Embedding['words'], weightOf: (word: string) => number) {
  const weighted = words
    .filter(({ word }) => weightOf(word) > 0)
    .slice(0, MOST_WORDS)
    .map(({ word, vector }) => ({ weight: weightOf(word), likeness: new Likeness(vector) }));
  const weights = weighted.map(({ weight }) => weight);
  const known = new Map<number, number[]>();
  function nearest({ id }: Candidate): number[] {
    const signs = known.has(id) ? undefined : view.wordVectors(id);
    if (signs)
      known.set(
        id,
        weighted.map(({ likeness }) => likeness.toNearest(signs)),
      );
    return known.get(id) ?? [];
  }
  return (context: Context) => coverage(weights, context, (candidate, place) => nearest(candidate)[place] ?? 0);
}

/** The best passages of `notes`, and their neighbours, best first. */
export function rank(searched: Searched, query: string, meaning: Meaning | undefined): Scored[] {
  const { view, sections } = searched;
  const { candidates, blandness } = candidatesOf(searched, meaning);
  const terms = matchTerms(view, candidates, query);
  const wordMatch = wordMatcher(view, meaning?.words ?? [], terms.weightOf);
  const matches = ({ held, whole = 0 }: Candidate) => held.length > 0 || whole >= RELATED;
  const contextOf = ({ id }: Candidate): Context =>
    CONTEXT.flatMap(({ offset, weight }) => {
      const candidate = sections.reaches(id, offset) && candidates.get(id + offset);
      return candidate ? [{ candidate, weight }] : [];
    });
  const neighboursOf = ({ id }: Candidate) =>
    [-1, 1].flatMap((offset) => (sections.reaches(id, offset) && candidates.get(id + offset)) || []);

  function fuse({ held, whole }: Candidate, share: number, words?: number): number {
    const bonus = LITERAL_BONUS * terms.literalShare(held);
    if (!meaning) return share + bonus;
    // What is not known yet is taken to be typical for that share of terms, so a new note competes before it is embedded.
    const typical = 0.2 + 0.5 * share;
    return WEIGHTS.terms * share + WEIGHTS.whole * (whole ?? typical) + WEIGHTS.words * (words ?? typical) + bonus;
  }

  function scoreOf(candidate: Candidate): number {
    const context = contextOf(candidate);
    const words = candidate.whole === undefined ? undefined : wordMatch(context);
    const passage = sections.passage(candidate.id);
    const cues = passage ? cuesOf(passage, !sections.reaches(candidate.id, -1), terms.all) : 0;
    return fuse(candidate, terms.shareIn(context), words) + cues - BLANDNESS_PENALTY * blandness(candidate);
  }

  const shortlist = [...candidates.values()]
    .filter(matches)
    .map((candidate) => ({ candidate, estimate: fuse(candidate, terms.share(candidate.held)) }))
    .sort((a, b) => b.estimate - a.estimate)
    .slice(0, SHORTLIST)
    .map(({ candidate }) => candidate);
  return [...new Set([...shortlist, ...shortlist.flatMap(neighboursOf)])]
    .map((one) => ({ note: one.note, id: one.id, score: scoreOf(one), matches: matches(one) }))
    .sort((a, b) => b.score - a.score);
}

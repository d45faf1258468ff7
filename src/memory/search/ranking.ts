import type { Embedding } from '../../../ports/embedder.ts';
import type { IndexedNote, IndexView } from '../../../ports/note-index.ts';
import { isLiteral, queryTermsOf } from './terms.ts';
import { Likeness } from './vectors.ts';

const MOST_TERMS = 64;
const MOST_WORDS = 32;
const SHORTLIST = 150;
/** Shared terms, the meaning of the whole, and the nearest in meaning to each word of the query. */
const WEIGHTS = { terms: 0.2, whole: 0.2, words: 0.6 };
const LITERAL_BONUS = 0.4;
/** What a match counts for in the passage before or after: a reply or a next step rarely repeats its subject. */
const NEXT_DOOR = 0.5;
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

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

function candidatesOf(view: IndexView, notes: IndexedNote[], meaning: Meaning | undefined): Candidates {
  const candidates: Candidates = new Map();
  const vectors = meaning && view.wholeVectors();
  const likeness = meaning && new Likeness(meaning.whole);
  for (const note of notes) {
    const signs = note.model === meaning?.model ? vectors?.get(note.first) : undefined;
    for (let place = 0; place < note.passages; place++) {
      const id = note.first + place;
      candidates.set(id, { note, id, held: [], whole: signs && likeness?.to(signs, place) });
    }
  }
  return candidates;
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
  const total = sum(terms.map(({ weight }) => weight)) || 1;
  const literalTotal = Math.max(sum(terms.map(({ literalWeight }) => literalWeight)), rarity(1));
  return {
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
  const total = sum(weighted.map(({ weight }) => weight)) || 1;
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
  return (candidate: Candidate, neighbours: Candidate[]) => {
    const [own, beside] = [nearest(candidate), neighbours.map(nearest)];
    const best = (place: number) => Math.max(own[place] ?? 0, ...beside.map((near) => NEXT_DOOR * (near[place] ?? 0)));
    return sum(weighted.map(({ weight }, place) => weight * best(place))) / total;
  };
}

/** The best passages of `notes`, and their neighbours, best first. */
export function rank(view: IndexView, notes: IndexedNote[], query: string, meaning: Meaning | undefined): Scored[] {
  const candidates = candidatesOf(view, notes, meaning);
  const terms = matchTerms(view, candidates, query);
  const wordMatch = wordMatcher(view, meaning?.words ?? [], terms.weightOf);
  const matches = ({ held, whole = 0 }: Candidate) => held.length > 0 || whole >= RELATED;
  // Ids are not consecutive from one note to the next.
  const neighboursOf = ({ id }: Candidate) => [id - 1, id + 1].flatMap((next) => candidates.get(next) ?? []);

  function fuse({ held, whole }: Candidate, share: number, words?: number): number {
    const bonus = LITERAL_BONUS * terms.literalShare(held);
    if (!meaning) return share + bonus;
    // What is not known yet is taken to be typical for that share of terms, so a new note competes before it is embedded.
    const typical = 0.2 + 0.5 * share;
    return WEIGHTS.terms * share + WEIGHTS.whole * (whole ?? typical) + WEIGHTS.words * (words ?? typical) + bonus;
  }

  function scoreOf(candidate: Candidate): number {
    const neighbours = neighboursOf(candidate);
    const withNeighbours = [...new Set([candidate, ...neighbours].flatMap(({ held }) => held))];
    const share = (1 - NEXT_DOOR) * terms.share(candidate.held) + NEXT_DOOR * terms.share(withNeighbours);
    return fuse(candidate, share, candidate.whole === undefined ? undefined : wordMatch(candidate, neighbours));
  }

  const shortlist = [...candidates.values()]
    .filter(matches)
    .map((candidate) => ({ candidate, estimate: fuse(candidate, terms.share(candidate.held)) }))
    .sort((a, b) => b.estimate - a.estimate)
    .slice(0, SHORTLIST)
    .map(({ candidate }) => candidate);
  return [...new Set([...shortlist, ...shortlist.flatMap(neighboursOf)])]
    .map((one) => ({ note: one.note, id: one.id, score: Math.max(0, scoreOf(one)), matches: matches(one) }))
    .sort((a, b) => b.score - a.score);
}

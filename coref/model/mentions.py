"""What comes before the joint model: a document's candidates, their scores and antecedents."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coref.analysis import Analysis
from coref.document import Span
from coref.model import detector
from coref.model.annotation import NONE, Labels
from coref.model.candidates import Candidate, Lexicon, make_candidate
from coref.model.detector import Detector, Tags
from coref.model.salience import Ranker
from coref.model.topic_features import TopicReader

_PLAUSIBLE = 0.1  # of a type, given that the candidate is a trigger


@dataclass(frozen=True)
class Mentions:
    analysis: Analysis
    candidates: list[Candidate]  # in the order of the text
    kinds: list[list[int]]  # the subtypes that each may have, the likeliest first
    tags: Tags | None
    antecedents: list[list[int]]
    topics: NDArray[np.float64] | None = None

    def pruned(self, ranking: Sequence[Sequence[int]], k: int) -> "Mentions":
        return replace(self, antecedents=[sorted(choices[:k]) for choices in ranking])

    def only(self, kept: Sequence[int]) -> "Mentions":
        """Return some of the candidates, as if they were a text's only ones."""
        numbers = {j: n for n, j in enumerate(kept)}
        return replace(
            self,
            candidates=[self.candidates[j] for j in kept],
            kinds=[self.kinds[j] for j in kept],
            antecedents=[[numbers[i] for i in self.antecedents[j] if i in numbers] for j in kept],
            topics=None if self.topics is None else self.topics[kept],
        )


@dataclass(frozen=True)
class Finder:
    labels: Labels
    lexicon: Lexicon
    detector: Detector | None = None
    topics: TopicReader | None = None
    ranker: Ranker | None = None

    def candidates(self, analysis: Analysis, tags: Tags | None) -> list[Candidate]:
        spans = self.lexicon.matches(analysis)
        if tags is not None:
            outside = tags.types[:, NONE]
            spans = {
                s for s in spans if outside[analysis.covering(s)].min() < 1 - detector.THRESHOLD
            }
            spans.update(map(analysis.span_of, detector.likely_spans(analysis, tags)))
        return [c for span in sorted(spans) if (c := make_candidate(analysis, span))]

    def kinds(self, candidates: Sequence[Candidate], tags: Tags | None) -> list[list[int]]:
        if tags is None:
            everything = range(1, self.labels.n_types)
            return [sorted(self.lexicon.types_of(c) or everything) for c in candidates]
        typed = detector.type_probabilities(tags, candidates)[:, 1:]
        counts = (typed > _PLAUSIBLE * typed.sum(axis=1, keepdims=True)).sum(axis=1)
        orders = 1 + np.argsort(-typed, axis=1, kind="stable")
        return [order[: max(n, 1)].tolist() for order, n in zip(orders, counts, strict=True)]

    def completed(self, mentions: Mentions, k: int) -> Mentions:
        """Add the topics, and prune by salience."""
        analysis, candidates = mentions.analysis, mentions.candidates
        if self.topics:
            mentions = replace(mentions, topics=self.topics(analysis, candidates))
        if self.ranker:
            mentions = mentions.pruned(self.ranker(analysis, candidates, mentions.antecedents), k)
        return mentions


def find_antecedents(
    candidates: Sequence[Candidate], kinds: Sequence[Iterable[int]], limit: int
) -> list[list[int]]:
    """Return earlier candidates that can share a subtype, or that have the same lemma.

    At most `limit` are kept: the nearest, and the first of the lemma, which is often a headline's.
    """
    earlier: dict[int | str, list[int]] = defaultdict(list)
    antecedents = []
    for j, candidate in enumerate(candidates):
        keys: list[int | str] = [*kinds[j], candidate.lemma]
        near = sorted({i for key in keys for i in earlier[key][-limit:]})
        same = earlier[candidate.lemma]
        kept = {*same[:1], *same[-1:]} if limit > 2 else set()
        for i in reversed(near):
            if len(kept) < limit:
                kept.add(i)
        antecedents.append(
            sorted(i for i in kept if not overlap(candidates[i].span, candidate.span))
        )
        for key in keys:
            earlier[key].append(j)
    return antecedents


def overlap(a: Span, b: Span) -> bool:
    return a.start < b.end and b.start < a.end

"""Discourse contexts of salient entities, and the ranker that prunes by them (section 3.1.3)."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

import factorgraph as fg
from coref.analysis import Analysis
from coref.model.annotation import Annotated, folds
from coref.model.candidates import Candidate
from coref.model.vocabulary import Row, Vocabulary

DECAY = 0.5
_FORGOTTEN = 1e-3
_MAX_HEADS = 24  # of a context, the most salient first, since the ranker pairs them all
Antecedents = Sequence[Sequence[int]]


class Context(NamedTuple):
    salience: dict[int, float]  # of each entity that scores at least 1
    heads: list[str]  # of those entities' mentions so far


def discourse_contexts(analysis: Analysis) -> list[Context]:
    """Return each sentence's context. A mention scores 4 as a subject, 2 as an object, else 1."""
    language, by_sentence = analysis.language, defaultdict(list)
    for mention in analysis.entities:
        by_sentence[analysis.tokens[mention.head].sentence].append(mention)
    scores: dict[int, float] = {}
    heads: dict[int, dict[str, None]] = defaultdict(dict)
    contexts = []
    for sentence in range(len(analysis.sentences)):
        scores = {entity: score * DECAY for entity, score in scores.items() if score > _FORGOTTEN}
        for mention in by_sentence[sentence]:
            dep = analysis.tokens[mention.head].dep
            is_subject = dep in language.subjects or dep in language.passive_subjects
            weight = 4 if is_subject else 2 if dep in language.objects else 1
            scores[mention.chain] = scores.get(mention.chain, 0) + weight
            heads[mention.chain][analysis.lowered[mention.head]] = None
        salient = {e: scores[e] for e in sorted(scores, key=lambda e: -scores[e]) if scores[e] >= 1}
        words = dict.fromkeys(word for entity in salient for word in heads[entity])
        contexts.append(Context(salient, list(words)[:_MAX_HEADS]))
    return contexts


def pair_features(first: Context, second: Context) -> dict[str, float]:
    """Count shared entities by their salience ratio: 1, to 2, to 3, to 4, to 5, and above."""
    row = {f"{a} {b}": 1.0 for a in first.heads for b in second.heads}
    for entity in sorted(first.salience.keys() & second.salience.keys()):
        low, high = sorted((first.salience[entity], second.salience[entity]))
        bucket = f"ratio-{min(math.ceil(high / low), 6)}"
        row[bucket] = row.get(bucket, 0) + 1
    return row


def _rows(
    analysis: Analysis, candidates: Sequence[Candidate], antecedents: Antecedents
) -> tuple[list[Row], list[int]]:
    """Return the features of each pair of sentences, and which pair each antecedent has."""
    contexts = discourse_contexts(analysis)
    sentences = [analysis.tokens[candidate.head].sentence for candidate in candidates]
    pairs: dict[tuple[int, int], int] = {}
    numbers = [
        pairs.setdefault((sentences[i], sentences[j]), len(pairs))
        for j, choices in enumerate(antecedents)
        for i in choices
    ]
    return [pair_features(contexts[a], contexts[b]) for a, b in pairs], numbers


@dataclass(frozen=True)
class Ranker:
    vocabulary: Vocabulary
    weights: NDArray[np.float64]

    def __call__(
        self, analysis: Analysis, candidates: Sequence[Candidate], antecedents: Antecedents
    ) -> list[list[int]]:
        """Return each candidate's antecedents, the best first, and the nearer on a tie."""
        rows, numbers = _rows(analysis, candidates, antecedents)
        scores = iter((self.vocabulary.matrix(rows) @ self.weights)[numbers].tolist())
        ranked = (sorted([(next(scores), i) for i in choices]) for choices in antecedents)
        return [[i for _, i in reversed(choices)] for choices in ranked]


def train_ranker(
    texts: Sequence[tuple[Annotated, Sequence[Candidate], Antecedents]], l1: float, seed: int
) -> tuple[Ranker, list[list[list[int]]]]:
    """Return the ranker, and each text's ranking by one that hasn't seen it."""
    lessons = [_lesson(*text) for text in texts]
    vocabulary = Vocabulary.collect((row for rows, *_ in lessons for row in rows), 3)
    examples = [
        _example(vocabulary.matrix(rows)[numbers], right) if right else None
        for rows, numbers, right in lessons
    ]

    def fit(documents: Sequence[int]) -> Ranker:
        chosen = [example for d in documents if (example := examples[d])]
        if not chosen:
            return Ranker(Vocabulary([]), np.zeros(0))
        crf = fg.CRF(l1=l1, epochs=5, learning_rate=0.1, random_state=seed).fit(chosen)
        weights = crf.weights["salience"]
        return Ranker(vocabulary.only(weights != 0), weights[weights != 0])

    rankings: dict[int, list[list[int]]] = {}
    for train, test in folds(len(texts)):
        ranker = fit(train)
        rankings |= {d: ranker(texts[d][0].analysis, *texts[d][1:]) for d in test}
    return fit(range(len(texts))), [rankings[d] for d in range(len(texts))]


def _lesson(
    text: Annotated, candidates: Sequence[Candidate], antecedents: Antecedents
) -> tuple[list[Row], list[int], list[list[bool]]]:
    """Keep the mentions that have a right antecedent to rank."""
    chains = [text.triggers[c.span].chain if c.span in text.triggers else -1 for c in candidates]
    right = [
        [chains[i] == chains[j] >= 0 for i in choices] for j, choices in enumerate(antecedents)
    ]
    kept = [choices if any(row) else [] for choices, row in zip(antecedents, right, strict=True)]
    return *_rows(text.analysis, candidates, kept), [row for row in right if any(row)]


def _example(features: csr_array, right: list[list[bool]]) -> fg.Example:
    graph = fg.FactorGraph()
    choice = graph.variables("choice", [len(row) for row in right])
    graph.add(choice, features @ fg.Weights("salience", features.shape[1]))
    return fg.Example(graph, {choice: np.concatenate(right)})

"""P(topic | candidate) from a Labeled LDA whose topics are the subtypes (section 3.1.2)."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import topics
from coref.analysis import Analysis
from coref.model.annotation import NONE, Annotated, folds
from coref.model.candidates import Candidate
from coref.model.vocabulary import Vocabulary

N_CONTEXT_WORDS = 125
_SMOOTHING = 0.01
Text = tuple[Annotated, Sequence[Candidate]]


@dataclass(frozen=True)
class TopicReader:
    vocabulary: Vocabulary
    n_types: int
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    @cached_property
    def _model(self) -> topics.TopicModel:
        return topics.TopicModel.from_arrays(self.header, self.arrays)

    @cached_property
    def _word_distributions(self) -> NDArray[np.float64]:
        return self._model.word_distributions()

    def __call__(self, analysis: Analysis, candidates: Sequence[Candidate]) -> NDArray[np.float64]:
        """Return P(z | m), proportional to P(m | z) P(z); shape (n_candidates, n_types)."""
        model = self._model
        proportions = model.proportions(self.vocabulary.matrix([_bag(analysis, candidates)]))[0]
        columns = np.array([self.vocabulary.columns.get(c.word, -1) for c in candidates], int)
        likelihoods = np.where(columns >= 0, self._word_distributions[:, columns], 1.0)
        joint = np.zeros((len(candidates), self.n_types))
        joint[:, np.array(model.labels)] = likelihoods.T * proportions
        return joint / joint.sum(axis=1, keepdims=True)


def _bag(analysis: Analysis, candidates: Sequence[Candidate]) -> list[str]:
    """Return the document's words, with each candidate as one word."""
    inside = {k for candidate in candidates for k in candidate.tokens}
    others = [word for k, word in enumerate(analysis.lowered) if k not in inside]
    return [candidate.word for candidate in candidates] + others


def _contexts(texts: Sequence[Text]) -> Iterator[tuple[str, int, list[str]]]:
    for (analysis, triggers), candidates in texts:
        for candidate in candidates:
            kind = triggers[candidate.span].type if candidate.span in triggers else NONE
            sentence = analysis.sentences[analysis.tokens[candidate.head].sentence]
            around = [k for k in sentence if k not in candidate.tokens]
            words = [analysis.lowered[k] for k in around if analysis.lowered[k].isalpha()]
            yield candidate.word, kind, words


def context_words(texts: Sequence[Text]) -> set[str]:
    """Return, for each trigger m and subtype v, the top words w of its sentences.

    They are ranked by P(w | m, v) log(P(w | m, v) / P(w | m, not v)), with smoothed counts.
    """
    counts: dict[str, dict[int, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for trigger, kind, words in _contexts(texts):
        counts[trigger][kind].update(words)
    useful: set[str] = set()
    for by_type in counts.values():
        everywhere = sum(by_type.values(), Counter[str]())
        for own in by_type.values():
            mass = own.total() + _SMOOTHING * len(everywhere)
            other_mass = everywhere.total() - own.total() + _SMOOTHING * len(everywhere)
            ratios = {}
            for word, count in own.items():
                p = (count + _SMOOTHING) / mass
                ratios[word] = p * math.log(
                    p * other_mass / (everywhere[word] - count + _SMOOTHING)
                )
            best = heapq.nlargest(N_CONTEXT_WORDS, ratios, key=ratios.__getitem__)
            useful.update(word for word in best if ratios[word] > 0)
    return useful


def _fit(texts: Sequence[Text], n_types: int, seed: int) -> tuple[TopicReader, topics.Training]:
    words = context_words(texts) | {c.word for _, candidates in texts for c in candidates}
    vocabulary = Vocabulary(
        sorted(words | {word for text, _ in texts for word in text.analysis.lowered[:1]})
    )
    counts = vocabulary.matrix([_bag(text.analysis, candidates) for text, candidates in texts])
    labels = [sorted({trigger.type for trigger in text.triggers.values()}) for text, _ in texts]
    training = topics.train(counts, labels, background=NONE, random_state=seed)
    return TopicReader(vocabulary, n_types, *training.model.to_arrays()), training


def train_topics(
    texts: Sequence[Text], n_types: int, seed: int
) -> tuple[TopicReader, list[NDArray[np.float64]], list[NDArray[np.int64]]]:
    """Return the reader, each text's features from a model that hasn't seen it, and its t*."""
    features: dict[int, NDArray[np.float64]] = {}
    for train, test in folds(len(texts)):
        reader, _ = _fit([texts[d] for d in train], n_types, seed)
        features |= {d: reader(texts[d][0].analysis, texts[d][1]) for d in test}
    reader, training = _fit(texts, n_types, seed)
    names, labels = np.array(training.model.labels), []
    for d, (_, candidates) in enumerate(texts):
        columns = [reader.vocabulary.columns[candidate.word] for candidate in candidates]
        labels.append(names[training.posterior.tokens(d, columns).argmax(axis=1)])
    return reader, [features[d] for d in range(len(texts))], labels

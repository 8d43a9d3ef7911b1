"""Past the paper: a log-linear ranker over "no event" and a pronoun's candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import factorgraph as fg
from coref.model.vocabulary import Vocabulary
from coref.pronouns.features import Description
from coref.pronouns.svm import Scores

L2 = 10.0


@dataclass(frozen=True)
class Ranker:
    vocabulary: Vocabulary
    weights: dict[str, NDArray[np.float64]]

    def __call__(self, descriptions: Sequence[Description]) -> Scores:
        """Return the probability of each candidate."""
        if not descriptions:
            return []
        graph, choice = _graph(descriptions, self.vocabulary)
        marginals = graph.infer(method=fg.BP(), weights=self.weights).marginals(choice)
        return [own[1:] for own in np.split(marginals, np.cumsum(choice.n_states)[:-1])]


def _graph(
    descriptions: Sequence[Description], vocabulary: Vocabulary
) -> tuple[fg.FactorGraph, Any]:
    graph = fg.FactorGraph()
    sizes = np.array([len(description.rows) for description in descriptions])
    choice = graph.variables("choice", sizes)
    features = vocabulary.matrix([row for description in descriptions for row in description.rows])
    graph.add(choice, features @ fg.Weights("sparse", len(vocabulary)))
    # A dense row scores a constant while its state is chosen, so the others need no rows of zeros.
    is_none, constant = (
        np.zeros(sizes.sum(), bool),
        graph.variables("constant", 1, shape=len(sizes)),
    )
    is_none[sizes.cumsum() - sizes] = True
    owners = np.arange(len(sizes)).repeat(sizes)
    for name, rows in (("pronoun", is_none), ("candidates", ~is_none)):
        dense = np.vstack([getattr(description, name) for description in descriptions], dtype=float)
        if dense.size:
            weights = fg.Weights(name, (dense.shape[1], 1))
            graph.add(constant[owners[rows]], dense @ weights, when=choice.states[rows])
    return graph, choice


def fit_ranker(descriptions: Sequence[Description], right: Sequence[Sequence[bool]]) -> Ranker:
    vocabulary = Vocabulary.collect((row for own in descriptions for row in own.rows), 2)
    graph, choice = _graph(descriptions, vocabulary)
    allowed = np.array([ok for own in right for ok in (not any(own), *own)])
    crf = fg.CRF(l2=L2, optimizer="lbfgs", epochs=60, method=fg.BP())
    return Ranker(vocabulary, crf.fit([fg.Example(graph, {choice: allowed})]).weights)

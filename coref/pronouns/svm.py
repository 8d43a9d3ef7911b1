"""The paper's resolver: an SVM on pairs, with the composite kernel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import treekernels
from coref.pronouns.lessons import Lesson
from coref.pronouns.pairs import N_DISTANCES, Pairs, View
from coref.pronouns.predicates import Question

MAX_PAIRS = 12_000  # in training, since the kernel matrix grows with their square
Item = tuple[str, list[float]]
Scores = list[NDArray[np.float64]]  # for each question, of its candidates


def make_items(pairs: Pairs, questions: Sequence[Question], view: View) -> list[list[Item]]:
    return [[pairs.item(question, c, view) for c in question.candidates] for question in questions]


@dataclass(frozen=True)
class PairClassifier:
    view: View
    scale: NDArray[np.float64]  # that brings the distances to [0, 1]
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    @cached_property
    def _machine(self) -> treekernels.Machine:
        return treekernels.Machine.from_arrays(self.header, self.arrays)

    def __call__(self, items: Sequence[Sequence[Item]]) -> Scores:
        values = self._machine(
            scaled([item for own in items for item in own], self.scale, self.view)
        )
        return np.split(values[:, 0], np.cumsum([len(own) for own in items]))[:-1]


def scaled(items: Sequence[Item], scale: NDArray[np.float64], view: View) -> list[Any]:
    return [(tree, scale * features) if view.flat else tree for tree, features in items]


def fit_classifier(
    lessons: Sequence[Lesson], items: Sequence[Sequence[Sequence[Item]]], view: View, seed: int = 0
) -> PairClassifier:
    """An event pronoun's nearest right candidate is positive and its wrong ones are negative.

    Any other pronoun gives one negative, drawn with a leaning towards the nearer candidates.
    """
    rng, labelled = np.random.default_rng(seed), []
    for lesson, own in zip(lessons, items, strict=True):
        for right, pairs in zip(lesson.right, own, strict=True):
            if any(right):
                labelled.append(
                    ([pair for pair, ok in zip(pairs, right, strict=True) if ok][-1], True)
                )
                labelled += [(pair, False) for pair, ok in zip(pairs, right, strict=True) if not ok]
            else:
                labelled.append((pairs[-min(rng.geometric(0.4), len(pairs))], False))
    chosen, labels = zip(
        *(labelled[k] for k in rng.permutation(len(labelled))[:MAX_PAIRS]), strict=True
    )
    scale = np.ones(len(chosen[0][1]))
    scale[:N_DISTANCES] /= np.max([features for _, features in chosen], axis=0)[:N_DISTANCES].clip(
        1
    )
    svc = treekernels.TreeSVC(C=0.5, class_weight="balanced", tree_weight=float(bool(view.shape)))
    svc.fit(scaled(chosen, scale, view), labels)
    return PairClassifier(view, scale, *svc.machine_.to_arrays())

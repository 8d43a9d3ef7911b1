"""Annotated pronouns, matched to the ones that the parse gives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coref.analysis import Analysis
from coref.document import Document
from coref.pronouns.pairs import Pairs
from coref.pronouns.predicates import Question, find_questions
from coref.scoring.mentions import accepts


class Lesson(NamedTuple):
    """One document. A pronoun that its record doesn't list refers to no event."""

    pairs: Pairs
    questions: list[Question]
    right: list[list[bool]]  # for each question's candidates
    n_event_pronouns: int  # also those that were not found, or whose antecedent is out of reach


def make_lesson(document: Document, analysis: Analysis) -> Lesson:
    gold = {pronoun.span: pronoun for pronoun in document.pronouns if pronoun.antecedent}
    questions, right = find_questions(analysis), []
    for question in questions:
        pronoun, *spans = (
            analysis.span_of(range(k, k + 1)) for k in (question.pronoun, *question.candidates)
        )
        right.append([pronoun in gold and accepts(gold[pronoun], span) for span in spans])
    return Lesson(Pairs(analysis), questions, right, len(gold))


def best_of(scores: NDArray[np.float64]) -> int:
    """Return the position of the best candidate, the nearer on a tie."""
    return len(scores) - 1 - int(scores[::-1].argmax())


def best_threshold(
    lessons: Sequence[Lesson], scores: Sequence[Sequence[NDArray[np.float64]]]
) -> float:
    """Return the score above which answering gives the highest F."""
    answers = [
        (row.max(), right[best_of(row)])
        for lesson, rows in zip(lessons, scores, strict=True)
        for row, right in zip(rows, lesson.right, strict=True)
    ]
    tops, correct = np.array(sorted(answers, reverse=True)).T
    n_gold = sum(lesson.n_event_pronouns for lesson in lessons)
    f = correct.cumsum() / (np.arange(1, len(tops) + 1) + n_gold)
    # The middle of the plateau is steadier than its peak.
    return float(np.median(tops[f >= 0.98 * f.max()])) - 1e-9

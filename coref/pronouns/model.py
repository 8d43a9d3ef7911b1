"""The trained pronoun resolver, and its training."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from coref.analysis import Analysis
from coref.document import Event, Pronoun
from coref.model.annotation import folds
from coref.pronouns.features import Description, deepened, describe
from coref.pronouns.lessons import Lesson, best_of, best_threshold
from coref.pronouns.pairs import Pairs, View
from coref.pronouns.predicates import Question, find_questions
from coref.pronouns.ranker import Ranker, fit_ranker
from coref.pronouns.svm import PairClassifier, Scores, fit_classifier, make_items

MIN_EXAMPLES = 5
_WORTH_A_LOOK = 0.04  # the quick ranker's probability of an event

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PronounModel:
    classifier: PairClassifier
    rankers: dict[str, Ranker]  # a quick one screens for a deep one; none for the paper's system
    threshold: float

    def __call__(self, analysis: Analysis, events: Sequence[Event] = ()) -> list[Pronoun]:
        """Return the pronouns that refer to a predicate, with its chain if it is an event's."""
        questions = find_questions(analysis)
        if not questions:
            return []
        chains = {k: event.chain for event in events for k in analysis.covering(event.span)}
        pronouns = []
        for question, scores in zip(
            questions, self.scores(Pairs(analysis), questions), strict=True
        ):
            if scores.max() > self.threshold:
                best = question.candidates[best_of(scores)]
                own, antecedent = (
                    analysis.span_of(range(k, k + 1)) for k in (question.pronoun, best)
                )
                score = round(float(scores.max()), 4) if self.rankers else None
                pronouns.append(Pronoun(*own, antecedent, chains.get(best), score))
        return pronouns

    def scores(self, pairs: Pairs, questions: Sequence[Question]) -> Scores:
        view, analysis = self.classifier.view, pairs.analysis
        if not self.rankers:
            return self.classifier(make_items(pairs, questions, view))
        described = [describe(analysis, question) for question in questions]
        scores = self.rankers["quick"](described)
        if kept := [k for k, own in enumerate(scores) if own.sum() > _WORTH_A_LOOK]:
            margins = self.classifier(make_items(pairs, [questions[k] for k in kept], view))
            deep = [
                deepened(described[k], analysis, questions[k], m)
                for k, m in zip(kept, margins, strict=True)
            ]
            for k, own in zip(kept, self.rankers["deep"](deep), strict=True):
                scores[k] = own
        return scores


def train_pronouns(lessons: Sequence[Lesson], *, paper: bool, seed: int = 0) -> PronounModel | None:
    """The ranker learns from, and the threshold is set on, scores of documents held out in turn."""
    n_events = sum(lesson.n_event_pronouns for lesson in lessons)
    n_usable = sum(any(right) for lesson in lessons for right in lesson.right)
    if n_usable < n_events:
        logger.warning(
            "%d of %d event pronouns can't be learnt from: the parser sees no pronoun there, "
            "or their antecedent is no predicate of the last three sentences.",
            n_events - n_usable,
            n_events,
        )
    splits = folds(len(lessons))
    taught = [[right for d in train for right in lessons[d].right] for train, _ in splits]
    if n_usable < MIN_EXAMPLES or not all(
        any(map(any, rows)) and not all(map(all, rows)) for rows in taught
    ):
        logger.warning("That leaves too few event pronouns, so the model won't resolve pronouns.")
        return None

    view = View(wordnet=paper)
    items = [make_items(lesson.pairs, lesson.questions, view) for lesson in lessons]
    scores: list[Scores] = [[] for _ in lessons]
    for train, test in splits:
        classifier = fit_classifier(
            [lessons[d] for d in train], [items[d] for d in train], view, seed
        )
        for d in test:
            scores[d] = classifier(items[d])
    classifier = fit_classifier(lessons, items, view, seed)
    if paper:
        return PronounModel(classifier, {}, best_threshold(lessons, scores))

    quick = [[describe(lesson.pairs.analysis, q) for q in lesson.questions] for lesson in lessons]
    deep = [
        [
            deepened(d, lesson.pairs.analysis, q, m)
            for d, q, m in zip(own, lesson.questions, margins, strict=True)
        ]
        for lesson, own, margins in zip(lessons, quick, scores, strict=True)
    ]

    def fit(described: list[list[Description]], documents: Sequence[int]) -> Ranker:
        right = [row for d in documents for row in lessons[d].right]
        return fit_ranker([own for d in documents for own in described[d]], right)

    for train, test in splits:
        ranker = fit(deep, train)
        for d in test:
            scores[d] = ranker(deep[d])
    rankers = {"quick": fit(quick, range(len(lessons))), "deep": fit(deep, range(len(lessons)))}
    return PronounModel(classifier, rankers, best_threshold(lessons, scores))

"""The trained pronoun resolver, and its training."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from coref.analysis import Analysis
from coref.document import Event, Pronoun
from coref.model.annotation import folds
from coref.pronouns.lessons import Lesson, best_of, best_threshold
from coref.pronouns.pairs import Pairs, View
from coref.pronouns.predicates import Question, find_questions
from coref.pronouns.ranker import Description, Ranker, describe, fit_ranker
from coref.pronouns.svm import PairClassifier, Scores, fit_classifier, make_items

MIN_EXAMPLES = 5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PronounModel:
    classifier: PairClassifier
    ranker: Ranker | None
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
                score = round(float(scores.max()), 4) if self.ranker else None
                pronouns.append(Pronoun(*own, antecedent, chains.get(best), score))
        return pronouns

    def scores(self, pairs: Pairs, questions: Sequence[Question]) -> Scores:
        margins = self.classifier(make_items(pairs, questions, self.classifier.view))
        return self.ranker(_described(pairs, questions, margins)) if self.ranker else margins


def _described(pairs: Pairs, questions: Sequence[Question], margins: Scores) -> list[Description]:
    return [describe(pairs.analysis, *both) for both in zip(questions, margins, strict=True)]


def train_pronouns(lessons: Sequence[Lesson], *, paper: bool, seed: int = 0) -> PronounModel | None:
    """The ranker learns from, and the threshold is set on, scores of documents held out in turn."""
    n_events = sum(lesson.n_event_pronouns for lesson in lessons)
    n_usable = sum(any(right) for lesson in lessons for right in lesson.right)
    if n_usable < n_events:
        logger.warning(
            "%d of %d event pronouns can't be learnt from: the parser doesn't take them for pronouns, "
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
        return PronounModel(classifier, None, best_threshold(lessons, scores))

    described = [_described(*lesson[:2], own) for lesson, own in zip(lessons, scores, strict=True)]

    def fit(documents: Sequence[int]) -> Ranker:
        right = [row for d in documents for row in lessons[d].right]
        return fit_ranker([own for d in documents for own in described[d]], right)

    for train, test in splits:
        ranker = fit(train)
        for d in test:
            scores[d] = ranker(described[d])
    return PronounModel(classifier, fit(range(len(lessons))), best_threshold(lessons, scores))

"""Training in two steps: the parts that feed the joint model, and then the joint model."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import factorgraph as fg
from coref.analysis import Analysis
from coref.document import Document, Event
from coref.errors import InputError
from coref.model.annotation import Annotated, Labels, annotate
from coref.model.candidates import Lexicon
from coref.model.config import Config
from coref.model.decoding import Beliefs, decode
from coref.model.detector import SPAN_FEATURES, Tags, train_detector
from coref.model.events import EventModel, find_mentions, log_odds
from coref.model.given import Given, given_evidence
from coref.model.graph import INFERENCE, build_graph, describe
from coref.model.mentions import Finder, Mentions, find_antecedents
from coref.model.salience import train_ranker
from coref.model.supervision import make_example
from coref.model.topic_features import train_topics
from coref.model.vocabulary import Vocabulary
from coref.scoring import Scores, score
from coref.scoring.mentions import exact_matches
from coref.scoring.scores import scored_events

Corpus = Sequence[tuple[Document, Analysis]]
_Text = tuple[Mentions, Annotated, Any]  # the last is its topic labels
_EXCERPTS = 2  # from each document
_MIN_CALIBRATION_SAMPLE = 100

logger = logging.getLogger(__name__)


class Prepared(NamedTuple):
    """The finder, and what it makes of each training document without having seen it."""

    finder: Finder
    gold: list[Annotated]
    mentions: list[Mentions]  # not yet pruned by salience
    topics: list[Any]
    rankings: list[list[list[int]]]


def prepare(corpus: Corpus, config: Config) -> Prepared:
    """Train the parts that don't depend on the costs, on k or on the joint model's settings."""
    labels = Labels.collect([document for document, _ in corpus], realis=config.realis)
    unusable: Counter[str] = Counter()
    gold = [annotate(document, analysis, labels, unusable) for document, analysis in corpus]
    triggers = [trigger for text in gold for trigger in text.triggers.values()]
    if not triggers:
        raise InputError("The training documents have no events to learn from.")
    finder = Finder(labels, Lexicon.collect((t.candidate, t.type) for t in triggers))
    tags: Sequence[Tags | None] = [None] * len(gold)
    if config.detector:
        logger.info("Training the tagger")
        detector, tags = train_detector(gold, labels, config.seed)
        finder = replace(finder, detector=detector)
    mentions = [_mentions(finder, config, *pair) for pair in zip(gold, tags, strict=True)]

    texts = list(zip(gold, mentions, strict=True))
    n_found = sum(c.span in text.triggers for text, found in texts for c in found.candidates)
    unusable["are not among the candidates, so the joint model doesn't see them"] = (
        len(triggers) - n_found
    )
    n_events = sum(len(document.events) for document, _ in corpus)
    for cause, count in (+unusable).items():
        logger.warning("%d of %d training events %s.", count, n_events, cause)

    topics: list[Any] = [None] * len(gold)
    rankings: list[list[list[int]]] = []
    if config.topics:
        logger.info("Training the topic model")
        pairs = [(text, found.candidates) for text, found in texts]
        reader, features, topics = train_topics(pairs, labels.n_types, config.seed)
        finder = replace(finder, topics=reader)
        mentions = [replace(m, topics=f) for m, f in zip(mentions, features, strict=True)]
    if config.discourse:
        logger.info("Training the salience ranker")
        triples = [(text, found.candidates, found.antecedents) for text, found in texts]
        ranker, rankings = train_ranker(triples, config.l1, config.seed)
        finder = replace(finder, ranker=ranker)
    return Prepared(finder, gold, mentions, topics, rankings)


def _mentions(finder: Finder, config: Config, gold: Annotated, tags: Tags | None) -> Mentions:
    if config.gold_mentions:
        triggers = [gold.triggers[span] for span in sorted(gold.triggers)]
        candidates, kinds = [t.candidate for t in triggers], [[t.type] for t in triggers]
    else:
        candidates = finder.candidates(gold.analysis, tags)
        kinds = finder.kinds(candidates, tags)
    antecedents = find_antecedents(candidates, kinds, config.max_antecedents)
    return Mentions(gold.analysis, candidates, kinds, tags, antecedents)


def fit(prepared: Prepared, config: Config, dev: Corpus = ()) -> EventModel:
    """Train the joint model. With `dev`, keep its best epoch and calibrate the scores."""
    finder, labels, mentions = prepared.finder, prepared.finder.labels, prepared.mentions
    if config.discourse:
        mentions = [m.pruned(r, config.k) for m, r in zip(mentions, prepared.rankings, strict=True)]
    else:
        finder = replace(finder, ranker=None)
    if not config.topics:
        finder, mentions = replace(finder, topics=None), [replace(m, topics=None) for m in mentions]
    texts = list(zip(mentions, prepared.gold, prepared.topics, strict=True))
    if config.detector:
        texts += _excerpts(texts, np.random.default_rng(config.seed))
    features = [describe(found, labels, config) for found, _, _ in texts]
    vocabularies = {
        name: Vocabulary.collect(row for own in features for row in own[name])
        for name in features[0]
    }
    examples = [
        make_example(build_graph(found, own, vocabularies, labels, config), found, gold, t, config)
        for (found, gold, t), own in zip(texts, features, strict=True)
    ]
    del features
    judge = _Judge(EventModel(config, finder, vocabularies, {}), dev)
    initial = (
        {"tagger": np.eye(len(SPAN_FEATURES))[[0, 2, 3, 4]].sum(axis=0)} if finder.detector else {}
    )
    crf = fg.CRF(
        l1=config.l1,
        epochs=config.epochs,
        learning_rate=config.learning_rate,
        method=INFERENCE,
        random_state=config.seed,
        progress=logger.isEnabledFor(logging.INFO),
    ).fit(examples, judge if dev else None, initial=initial)
    model = EventModel(config, finder, *_without_zeros(vocabularies, crf.weights))
    return replace(model, calibration=judge.calibration(crf))


def _excerpts(texts: list[_Text], rng: np.random.Generator) -> list[_Text]:
    """Return single sentences as texts of their own.

    In whole articles a lone candidate is seldom an event, but in a headline or a query it often is.
    """
    excerpts = []
    for mentions, gold, topics in texts:
        sentences = np.array(
            [mentions.analysis.tokens[c.head].sentence for c in mentions.candidates]
        )
        for sentence in rng.permutation(np.unique(sentences))[:_EXCERPTS]:
            kept = np.flatnonzero(sentences == sentence).tolist()
            excerpts.append((mentions.only(kept), gold, None if topics is None else topics[kept]))
    return excerpts


def evaluate(model: EventModel, corpus: Corpus) -> Scores:
    results = [
        replace(d, events=model(analysis, _given(d, model.config))) for d, analysis in corpus
    ]
    return score([document for document, _ in corpus], results)


def _given(document: Document, config: Config) -> Given:
    return Given.of(document.events, "mentions" if config.gold_mentions else None)


class _Judge:
    """Scores weights on the dev documents, whose graphs it builds only once."""

    def __init__(self, model: EventModel, dev: Corpus) -> None:
        self.config, self.labels = model.config, model.finder.labels
        self.gold = [document for document, _ in dev]
        self.problems = []
        for document, analysis in dev:
            mentions, fixed = find_mentions(
                model.finder, self.config, analysis, _given(document, self.config)
            )
            features = describe(mentions, self.labels, self.config)
            joint = build_graph(mentions, features, model.vocabularies, self.labels, self.config)
            self.problems.append(
                (mentions, fixed, joint, given_evidence(joint, mentions, fixed, self.labels))
            )

    def events(self, crf: fg.CRF) -> list[list[Event]]:
        found = []
        for mentions, fixed, joint, evidence in self.problems:
            beliefs = Beliefs.read(joint, crf.infer(joint.graph, evidence))
            events = decode(mentions, beliefs, fixed, self.labels, self.config)
            found.append(list(events.values()))
        return found

    def __call__(self, crf: fg.CRF) -> float:
        results = [replace(d, events=e) for d, e in zip(self.gold, self.events(crf), strict=True)]
        scores = score(self.gold, results)
        return (scores.trigger_f + scores.avg_f) / 2

    def calibration(self, crf: fg.CRF) -> list[float]:
        """Fit Platt's scaling, since the costs in training shift the marginals."""
        odds, right = [], []
        for document, found in zip(self.gold, self.events(crf), strict=True):
            events = scored_events(document, found)
            matched = {match.system for match in exact_matches(document.events, events)}
            odds += [[log_odds(event.score or 0.0)] for event in events]
            right += [k in matched for k in range(len(events))]
        if len(right) < _MIN_CALIBRATION_SAMPLE or len(set(right)) < 2:
            return [1.0, 0.0]
        from sklearn.linear_model import LogisticRegression

        scaling = LogisticRegression().fit(odds, right)
        return [scaling.coef_.item(), scaling.intercept_.item()]


def _without_zeros(
    vocabularies: dict[str, Vocabulary], weights: dict[str, Any]
) -> tuple[dict[str, Vocabulary], dict[str, Any]]:
    """Drop the features that L1 left with no weight, and round the rest as a file stores them."""
    vocabularies = dict(vocabularies)
    weights = {name: array.astype(np.float16).astype(float) for name, array in weights.items()}
    for kind, vocabulary in vocabularies.items():
        names = [name for name in weights if name.startswith(f"{kind}: ")]
        used = np.zeros(len(vocabulary), bool)
        for name in names:
            used |= weights[name].any(axis=tuple(range(1, weights[name].ndim)))
        vocabularies[kind] = vocabulary.only(used)
        weights |= {name: weights[name][used] for name in names}
    return vocabularies, weights

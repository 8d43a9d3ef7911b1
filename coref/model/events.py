"""The trained event model: from an analysis to events and their chains."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coref.analysis import Analysis
from coref.document import Event
from coref.model.config import Config
from coref.model.decoding import Beliefs, decode
from coref.model.explanation import explanations
from coref.model.given import Given, given_evidence, label_index
from coref.model.graph import INFERENCE, build_graph, describe
from coref.model.mentions import Finder, Mentions, find_antecedents
from coref.model.vocabulary import Vocabulary

NOTHING_GIVEN = Given()


def find_mentions(
    finder: Finder, config: Config, analysis: Analysis, given: Given
) -> tuple[Mentions, list[Event | None]]:
    """Return the candidates, and for each the event that was given for it, if any."""
    tags = finder.detector(analysis) if finder.detector else None
    found = [] if given.is_complete else finder.candidates(analysis, tags)
    candidates, events = given.merged(analysis, found)
    kinds = finder.kinds(candidates, tags)
    for j, event in enumerate(events):
        if event and (kind := label_index(event.type, finder.labels.types)) is not None:
            kinds[j] = [kind + 1]
    antecedents = find_antecedents(candidates, kinds, config.max_antecedents)
    return finder.completed(
        Mentions(analysis, candidates, kinds, tags, antecedents), config.k
    ), events


@dataclass(frozen=True)
class EventModel:
    config: Config
    finder: Finder
    vocabularies: dict[str, Vocabulary]
    weights: dict[str, NDArray[np.float64]]
    calibration: Sequence[float] = (1.0, 0.0)  # slope and intercept, on a score's log odds

    def __call__(
        self, analysis: Analysis, given: Given = NOTHING_GIVEN, *, explain: bool = False
    ) -> list[Event]:
        mentions, fixed = find_mentions(self.finder, self.config, analysis, given)
        if not mentions.candidates:
            return []
        labels = self.finder.labels
        features = describe(mentions, labels, self.config)
        joint = build_graph(mentions, features, self.vocabularies, labels, self.config)
        evidence = given_evidence(joint, mentions, fixed, labels)
        beliefs = Beliefs.read(joint, joint.graph.infer(evidence, INFERENCE, weights=self.weights))
        events = decode(mentions, beliefs, fixed, labels, self.config)
        if explain:
            why = [
                *explanations(mentions, features, beliefs, self.vocabularies, self.weights, labels)
            ]
            events = {j: replace(event, explanation=why[j]) for j, event in events.items()}
        return [e if fixed[j] and e.score == 1 else self._calibrated(e) for j, e in events.items()]

    def _calibrated(self, event: Event) -> Event:
        slope, intercept = self.calibration
        odds = slope * log_odds(event.score or 0.0) + intercept
        return replace(event, score=round(1 / (1 + math.exp(-odds)), 4))


def log_odds(probability: float) -> float:
    clipped = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(clipped / (1 - clipped))

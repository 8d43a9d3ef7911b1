"""Why a mention has its link and its type: the alternatives, and what weighed most for each."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from coref.document import Choice, Explanation
from coref.model import detector
from coref.model.annotation import NONE, Labels
from coref.model.decoding import Beliefs
from coref.model.graph import Features
from coref.model.mentions import Mentions
from coref.model.vocabulary import Row, Vocabulary

N_CHOICES = 4
N_FEATURES = 5


def explanations(
    mentions: Mentions,
    features: Features,
    beliefs: Beliefs,
    vocabularies: Mapping[str, Vocabulary],
    weights: Mapping[str, Any],
    labels: Labels,
) -> Iterator[Explanation]:
    """Yield one for each candidate."""
    rows, by_type = iter(features["link"]), weights["trigger: type"]
    tags = mentions.tags
    tagged = (
        None
        if tags is None
        else detector.span_features(tags, mentions.candidates) @ weights["tagger"]
    )
    for j, choices in enumerate(mentions.antecedents):
        values = [None, *(mentions.candidates[i].span for i in choices)]
        link_rows, antecedents, types = [next(rows) for _ in values], [], []
        for k in _likeliest(beliefs.links[j]):
            terms = _terms(link_rows[k], vocabularies["link"], weights["link: antecedent"])
            if k and "kind pair" in weights:
                pair = beliefs.kinds[j] @ weights["kind pair"] @ beliefs.kinds[choices[k - 1]]
                terms["the pair of types"] = pair
            antecedents.append(_choice(values[k], beliefs.links[j][k], terms))
        for k in _likeliest(beliefs.kinds[j]):
            terms = _terms(features["trigger"][j], vocabularies["trigger"], by_type[:, k])
            if tagged is not None:
                terms["the tagger's scores"] = tagged[j, k]
            types.append(
                _choice(None if k == NONE else labels.types[k - 1], beliefs.kinds[j, k], terms)
            )
        yield Explanation(antecedents, types)


def _likeliest(probabilities: Any) -> list[int]:
    order = np.argsort(-probabilities, kind="stable")[:N_CHOICES].tolist()
    return [k for rank, k in enumerate(order) if rank < 2 or probabilities[k] >= 0.005]


def _terms(row: Row, vocabulary: Vocabulary, weights: Any) -> dict[str, float]:
    values = row if isinstance(row, dict) else dict.fromkeys(row, 1.0)
    columns = vocabulary.columns
    return {
        name: value * weights[columns[name]] for name, value in values.items() if name in columns
    }


def _choice(value: Any, probability: float, terms: dict[str, float]) -> Choice:
    top = sorted(terms, key=lambda name: -abs(terms[name]))[:N_FEATURES]
    rounded = {name: round(float(terms[name]), 2) for name in top}
    return Choice(value, round(float(probability), 4), {k: v for k, v in rounded.items() if v})

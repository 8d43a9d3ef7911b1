"""A document's factor graph (section 3.2), for training and for prediction alike."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

import factorgraph as fg
from coref.model import detector, link_features
from coref.model.annotation import Labels
from coref.model.config import Config
from coref.model.mentions import Mentions
from coref.model.trigger_features import realis_features, trigger_features
from coref.model.vocabulary import Row, Vocabulary

NEW = 0  # a link's state for "no antecedent"; state k is the k-th antecedent
INFERENCE = fg.BP(max_iter=5, tol=0, schedule="sequential")
Features = dict[str, list[Row]]


def describe(mentions: Mentions, labels: Labels, config: Config) -> Features:
    """Return the sparse features, by the name of their vocabulary."""
    analysis, candidates, antecedents = mentions.analysis, mentions.candidates, mentions.antecedents
    links = link_features.paper_features(analysis, candidates, antecedents)
    features: Features = {
        "trigger": [trigger_features(analysis, candidate) for candidate in candidates],
        "link": [*links],
        "word": [[candidate.word] for candidate in candidates],
        "lemma": [[candidate.lemma] for candidate in candidates],
        "realis": [realis_features(analysis, c) for c in candidates if labels.realis],
    }
    if config.context:
        kinds = [labels.types[kinds[0] - 1] for kinds in mentions.kinds]
        features["link"] = link_features.context_features(
            analysis, candidates, antecedents, kinds, links
        )
    return features


class Joint(NamedTuple):
    graph: fg.FactorGraph
    kind: fg.Variables
    link: fg.Variables
    topic: fg.Variables | None
    realis: fg.Variables | None


def build_graph(
    mentions: Mentions,
    features: Features,
    vocabularies: Mapping[str, Vocabulary],
    labels: Labels,
    config: Config,
) -> Joint:
    """Weights over sparse features are named "vocabulary: purpose"."""
    n, n_types = len(mentions.candidates), labels.n_types
    matrices = {name: vocabularies[name].matrix(rows) for name, rows in features.items()}

    def scores(vocabulary: str, purpose: str, *table: int, rows: object = None) -> fg.Score:
        matrix = matrices[vocabulary] if rows is None else matrices[vocabulary][rows]
        return matrix @ fg.Weights(f"{vocabulary}: {purpose}", (matrix.shape[1], *table))

    g = fg.FactorGraph()
    kind = g.variables("kind", n_types, shape=n)
    counts = np.array([len(choices) for choices in mentions.antecedents], int)
    link = g.variables("link", counts + 1)
    g.add(kind, scores("trigger", "type", n_types))
    g.add(link, scores("link", "antecedent"))
    tags = mentions.tags
    if tags is not None:
        spans = detector.span_features(tags, mentions.candidates)
        g.add(kind, spans @ fg.Weights("tagger", spans.shape[-1]))

    j = np.arange(n).repeat(counts)
    i = np.array([i for choices in mentions.antecedents for i in choices], int)
    linked = link.states[np.arange(len(j)) + j + 1]

    def join(labelled: fg.Variables) -> None:
        name = labelled.name
        g.add(
            (labelled[j], labelled[i]), fg.Weights(f"{name} pair", (n_types, n_types)), when=linked
        )
        g.add(labelled[j], scores("word", f"anaphor's {name}", n_types, rows=i), when=linked)
        g.add(labelled[i], scores("word", f"antecedent's {name}", n_types, rows=j), when=linked)

    topic = realis = None
    if config.joint:
        join(kind)
    if mentions.topics is not None:
        topic = g.variables("topic", n_types, shape=n)
        g.add(topic, mentions.topics @ fg.Weights("topic", (n_types, n_types)))
        if config.joint:
            g.add((kind, topic), scores("lemma", "kind by topic", n_types, n_types))
            join(topic)
    if n_realis := len(labels.realis):
        realis = g.variables("realis", n_realis, shape=n)
        g.add(realis, scores("realis", "realis", n_realis))
        if tags is not None:
            tagged = np.log(tags.realis[[candidate.head for candidate in mentions.candidates]])
            g.add(realis, tagged[..., None] @ fg.Weights("tagged realis", 1))
        if config.joint:
            g.add(
                (realis[j], realis[i]), fg.Weights("realis pair", (n_realis, n_realis)), when=linked
            )
    return Joint(g, kind, link, topic, realis)

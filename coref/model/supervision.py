"""Gold labels as the evidence and the costs of an example (section 3.2.2)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import factorgraph as fg
from coref.model.annotation import NONE, Annotated
from coref.model.config import Config
from coref.model.graph import Joint
from coref.model.mentions import Mentions


def make_example(
    joint: Joint, mentions: Mentions, gold: Annotated, topics: Any, config: Config
) -> fg.Example:
    triggers = [gold.triggers.get(candidate.span) for candidate in mentions.candidates]
    kinds = np.array([trigger.type if trigger else NONE for trigger in triggers], int)
    n_types = int(joint.kind.n_states)
    allowed, link_costs = _links(mentions, [t.chain if t else -1 for t in triggers], config)
    trigger_costs = config.false_trigger, config.missed_trigger, config.wrong_type
    evidence = {joint.kind: kinds, joint.link: allowed}
    costs = {joint.kind: label_costs(kinds, n_types, *trigger_costs), joint.link: link_costs}
    if joint.topic is not None:
        evidence[joint.topic] = topics
        topic_costs = config.false_topic, config.missed_topic, config.wrong_topic
        costs[joint.topic] = label_costs(topics, n_types, *topic_costs)
    if joint.realis is not None:
        known = np.array([trigger.realis if trigger else -1 for trigger in triggers], int)
        evidence[joint.realis[known >= 0]] = known[known >= 0]
    return fg.Example(joint.graph, evidence, costs)


def label_costs(
    right: NDArray[np.int64], n_types: int, false: float, missed: float, wrong: float
) -> NDArray[np.float64]:
    costs = np.where(right[:, None] == NONE, false, np.full(n_types, float(wrong)))
    costs[:, NONE] = missed
    costs[np.arange(len(right)), right] = 0
    return costs


def _links(mentions: Mentions, chains: list[int], config: Config) -> tuple[Any, Any]:
    """Any earlier mention of the chain is right. If pruning took them all, anything is."""
    allowed: list[bool] = []
    costs: list[float] = []
    begun = set()
    for chain, choices in zip(chains, mentions.antecedents, strict=True):
        right = [chains[i] == chain for i in choices]
        if chain < 0 or chain not in begun:
            allowed += [True] + [False] * len(choices)
            costs += [0] + [config.false_anaphor] * len(choices)
        elif any(right):
            allowed += [False, *right]
            costs += [config.false_new] + [0 if ok else config.wrong_link for ok in right]
        else:
            allowed += [True] * (len(choices) + 1)
            costs += [0] * (len(choices) + 1)
        begun.add(chain)
    return np.array(allowed, bool), np.array(costs, float)

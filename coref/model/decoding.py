"""From marginals to coherent events (section 3.2.3).

No link leads to or from a non-trigger, no mentions overlap, and a chain has one subtype.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import factorgraph as fg
from coref.analysis.participants import phrase_span
from coref.document import ROLES, ChainId, Event
from coref.model.annotation import NONE, Labels
from coref.model.config import Config
from coref.model.conflicts import Identity, conflict, identities
from coref.model.graph import NEW, Joint
from coref.model.mentions import Mentions
from coref.scoring.mentions import plain_label


class Beliefs(NamedTuple):
    kinds: NDArray[np.float64]
    links: list[NDArray[np.float64]]
    realis: NDArray[np.float64] | None

    @classmethod
    def read(cls, joint: Joint, posterior: fg.Posterior) -> "Beliefs":
        links = np.split(posterior.marginals(joint.link), np.cumsum(joint.link.n_states)[:-1])
        realis = None if joint.realis is None else posterior.marginals(joint.realis)
        return cls(posterior.marginals(joint.kind), links, realis)


@dataclass(eq=False)
class _Chain:
    members: list[int] = field(default_factory=list)
    name: ChainId | None = None  # as given
    type: str | None = None  # as given
    identity: Identity = field(default_factory=dict)

    def admits(self, event: Event | None, identity: Identity) -> bool:
        if conflict(identity, self.identity):
            return False
        if event is None:
            return True
        same_type = not (event.type and self.type) or plain_label(event.type) == plain_label(
            self.type
        )
        return same_type and (event.chain is None or self.name is None)


def decode(
    mentions: Mentions,
    beliefs: Beliefs,
    given: Sequence[Event | None],
    labels: Labels,
    config: Config,
) -> dict[int, Event]:
    """Return the events by the number of their candidate, in the order of the text."""
    chains = _link(mentions, beliefs, given, _triggers(mentions, beliefs, given), config)
    taken = {chain.name for chain in chains}
    numbers = (n for n in range(2 * len(chains)) if n not in taken)
    events = {}
    for chain in chains:
        name = next(numbers) if chain.name is None else chain.name
        kind = 1 + int(beliefs.kinds[chain.members, 1:].sum(axis=0).argmax())
        for j in chain.members:
            candidate = mentions.candidates[j]
            own = given[j] or Event(*candidate.span)
            realis = None if beliefs.realis is None else labels.realis[beliefs.realis[j].argmax()]
            heads = candidate.participants
            found = {r: phrase_span(mentions.analysis, heads[r]) for r in ROLES if r in heads}
            events[j] = replace(
                own,
                type=own.type or chain.type or labels.types[kind - 1],
                chain=name,
                realis=own.realis or realis,
                score=1.0 if own.type else float(beliefs.kinds[j, kind]),
                participants=found | own.participants,
                explanation=None,
            )
    return dict(sorted(events.items()))


def _triggers(mentions: Mentions, beliefs: Beliefs, given: Sequence[Event | None]) -> list[int]:
    """Keep the candidates whose likeliest state is a subtype; of overlapping ones, the likelier."""
    kept, covered = [], set[int]()
    is_trigger = beliefs.kinds.argmax(axis=1) != NONE
    for j in np.argsort(beliefs.kinds[:, NONE], kind="stable").tolist():
        characters = range(*mentions.candidates[j].span)
        if given[j] or (is_trigger[j] and covered.isdisjoint(characters)):
            kept.append(j)
            covered.update(characters)
    return sorted(kept)


def _link(
    mentions: Mentions,
    beliefs: Beliefs,
    given: Sequence[Event | None],
    kept: list[int],
    config: Config,
) -> list[_Chain]:
    chain_of: dict[int, _Chain] = {}
    named: dict[ChainId | None, _Chain] = {}
    known = identities(mentions.analysis, [mentions.candidates[j] for j in kept])
    for j, own in zip(kept, known, strict=True):
        event, identity = given[j], own if config.conflicts else {}
        chain = named.get(event.chain) if event else None
        if chain is None:
            support = defaultdict(float, {_Chain(): beliefs.links[j][NEW]})
            for i, p in zip(mentions.antecedents[j], beliefs.links[j][1:], strict=True):
                if (other := chain_of.get(i)) and other.admits(event, identity):
                    support[other] = (
                        support[other] + p if config.pool_links else max(support[other], p)
                    )
            chain = max(support, key=support.__getitem__)
        chain.members.append(j)
        for role, words in identity.items():
            chain.identity.setdefault(role, set()).update(words)
        chain_of[j] = chain
        if event:
            chain.type = chain.type or event.type
            if event.chain is not None:
                chain.name, named[event.chain] = event.chain, chain
    return list(dict.fromkeys(chain_of.values()))

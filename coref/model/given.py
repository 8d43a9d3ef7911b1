"""A record's own annotations, held fixed while the rest is inferred."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from coref.analysis import Analysis
from coref.document import Event
from coref.errors import InputError
from coref.model.annotation import NONE, Labels
from coref.model.candidates import Candidate, make_candidate
from coref.model.graph import Joint
from coref.model.mentions import Mentions, overlap
from coref.scoring.mentions import plain_label

GivenMode = Literal["mentions", "all"]


class Given(NamedTuple):
    events: Sequence[Event] = ()
    is_complete: bool = False  # whether there are no other mentions

    @classmethod
    def of(cls, events: Sequence[Event], mode: GivenMode | None) -> "Given":
        if mode is None:
            return cls()
        if mode == "mentions":
            return cls([replace(event, chain=None, realis=None) for event in events], True)
        return cls(events, bool(events) and all(event.chain is not None for event in events))

    def merged(
        self, analysis: Analysis, found: Sequence[Candidate]
    ) -> tuple[list[Candidate], list[Event | None]]:
        """Return the given mentions with the found ones that they don't overlap, in order."""
        pairs: list[tuple[Candidate, Event | None]] = []
        for event in self.events:
            if (candidate := make_candidate(analysis, event.span)) is None:
                raise InputError(f"the event at {event.start}:{event.end} holds no word.")
            pairs.append((candidate, event))
        taken = {k: candidate.span for candidate, _ in pairs for k in candidate.tokens}
        for candidate in found:
            if not any(overlap(taken[k], candidate.span) for k in candidate.tokens if k in taken):
                pairs.append((candidate, None))
        pairs.sort(key=lambda pair: pair[0].span)
        return [candidate for candidate, _ in pairs], [event for _, event in pairs]


def label_index(label: str | None, known: Sequence[str]) -> int | None:
    """Find a label however it is spelt; None if it is missing, or unknown to the model."""
    plain = [plain_label(name) for name in known]
    return plain.index(plain_label(label)) if label and plain_label(label) in plain else None


def given_evidence(
    joint: Joint, mentions: Mentions, events: Sequence[Event | None], labels: Labels
) -> dict[Any, Any]:
    if not any(events):
        return {}
    kinds = np.ones((len(events), labels.n_types), bool)
    realis = np.ones((len(events), len(labels.realis)), bool)
    links: list[bool] = []
    for j, (event, choices) in enumerate(zip(events, mentions.antecedents, strict=True)):
        if event:
            kinds[j, NONE] = False
            if (kind := label_index(event.type, labels.types)) is not None:
                kinds[j] = np.arange(labels.n_types) == kind + 1
            if (value := label_index(event.realis, labels.realis)) is not None:
                realis[j] = np.arange(len(labels.realis)) == value
        same = [_same_chain(event, events[i]) for i in choices]
        links += [True not in same] + [s is True if True in same else s is None for s in same]
    evidence = {joint.kind: kinds, joint.link: np.array(links, bool)}
    return evidence if joint.realis is None else evidence | {joint.realis: realis}


def _same_chain(a: Event | None, b: Event | None) -> bool | None:
    """None if the annotations leave it open."""
    if a is None or b is None:
        return None
    if a.chain is not None and b.chain is not None:
        return a.chain == b.chain
    return False if a.type and b.type and plain_label(a.type) != plain_label(b.type) else None

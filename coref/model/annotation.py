"""Training documents, with their labels as numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from coref.analysis import Analysis
from coref.document import Document, Span, chain_numbers
from coref.model.candidates import Candidate, make_candidate

NONE = 0  # the type of a candidate that is no trigger; the others count from 1
UNTYPED = "Event"
N_FOLDS = 5


@dataclass(frozen=True)
class Labels:
    types: list[str]
    realis: list[str]

    @classmethod
    def collect(cls, documents: Sequence[Document], *, realis: bool) -> Self:
        events = [event for document in documents for event in document.events]
        values = {event.realis for event in events if event.realis and realis}
        return cls(sorted({event.type or UNTYPED for event in events}), sorted(values))

    @property
    def n_types(self) -> int:
        """NONE included."""
        return len(self.types) + 1


class Trigger(NamedTuple):
    candidate: Candidate
    type: int
    realis: int  # -1 if unknown
    chain: int


class Annotated(NamedTuple):
    analysis: Analysis
    triggers: dict[Span, Trigger]


def annotate(
    document: Document, analysis: Analysis, labels: Labels, unusable: Counter[str]
) -> Annotated:
    """Number a document's labels, and count by their cause the events that can't be used."""
    triggers: dict[Span, Trigger] = {}
    for event, chain in zip(document.events, chain_numbers(document.events), strict=True):
        candidate = make_candidate(analysis, event.span)
        if candidate is None:
            unusable["hold no word"] += 1
        elif event.span in triggers:
            unusable["repeat the span of another, and a span has one type"] += 1
        else:
            kind = labels.types.index(event.type or UNTYPED) + 1
            realis = labels.realis.index(event.realis) if event.realis in labels.realis else -1
            triggers[event.span] = Trigger(candidate, kind, realis, chain)
    return Annotated(analysis, triggers)


def folds(n: int) -> list[tuple[list[int], list[int]]]:
    """Return the documents to train on and those held out, for each fold.

    A fold is four runs of neighbours, which often tell one story, so it is as new to the others
    as a user's text will be. A single document has to serve as both.
    """
    count = min(N_FOLDS, n)
    parts = [(k * count * 4 // n) % count if n >= 4 * count else k % count for k in range(n)]
    return [
        (
            [k for k in range(n) if parts[k] != fold] or [0],
            [k for k in range(n) if parts[k] == fold],
        )
        for fold in range(count)
    ]

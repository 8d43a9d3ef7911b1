"""Scores for a corpus: pair its documents, count in each, and divide once."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from coref.document import Document, Event, Span
from coref.errors import InputError, located
from coref.fields import take_list
from coref.scoring import mentions
from coref.scoring.metrics import METRICS, Counts

AVERAGED = ("muc", "b3", "ceafe", "blanc")

logger = logging.getLogger(__name__)


class Score(NamedTuple):
    """Percentages to two decimals."""

    precision: float
    recall: float
    f: float


@dataclass(frozen=True)
class Scores:
    """Counts by metric, and the percentages that the official scorers print for them.

    Scores add, so `sum(sample, Scores({}))` over `score_documents` gives a bootstrap replicate.
    """

    counts: dict[str, Counts]

    def __add__(self, other: Self) -> "Scores":
        counts = dict(self.counts)
        for name, more in other.counts.items():
            counts[name] = Counts(*map(sum, zip(counts.get(name, Counts()), more, strict=True)))
        return Scores(counts)

    def __getitem__(self, metric: str) -> Score:
        """Return "trigger", "muc", "b3", "ceafm", "ceafe", "blanc", "pronoun" or "kbp_..."."""
        if metric == "blanc":
            parts = [part for name in ("links", "non_links") if (part := self._counts(name)).gold]
        else:
            parts = [self._counts(metric)]
        means = (
            sum(getattr(part, name) for part in parts) / max(len(parts), 1)
            for name in Score._fields
        )
        if metric in METRICS or metric == "blanc":
            return Score(*(int(mean * 10000) / 100 for mean in means))  # CoNLL's truncates.
        return Score(*(round(mean * 100, 2) for mean in means))

    def _counts(self, name: str) -> Counts:
        return self.counts.get(name, Counts()) if name in _NAMES else self.counts[name]

    @property
    def trigger_f(self) -> float:
        """F for mentions with the exact span and type."""
        return self["trigger"].f

    @property
    def avg_f(self) -> float:
        """KBP's mean of MUC, B-cubed, CEAF-e and BLANC."""
        return round(sum(self[metric].f for metric in AVERAGED) / 4, 2)

    @property
    def conll_f(self) -> float:
        """CoNLL's mean of MUC, B-cubed and CEAF-e."""
        return round(sum(self[metric].f for metric in AVERAGED[:3]) / 3, 2)

    def to_dict(self) -> dict[str, Any]:
        """Return the F scores, and under "detail" each metric's precision and recall too."""
        summary: dict[str, Any] = {}
        names = [name for name in self.counts if name not in ("links", "non_links")]
        if "trigger" in self.counts:
            names.insert(names.index("ceafe") + 1, "blanc")
            summary["trigger_p"], summary["trigger_r"], summary["trigger_f"] = self["trigger"]
            summary |= {metric: self[metric].f for metric in AVERAGED}
            summary |= {"avg_f": self.avg_f, "conll_f": self.conll_f}
        if "pronoun" in self.counts:
            summary["pronoun_p"], summary["pronoun_r"], summary["pronoun_f"] = self["pronoun"]
        return summary | {"detail": {name: self[name]._asdict() for name in names}}


_NAMES = {"trigger", "pronoun", *METRICS}


def score(gold: Iterable[Document], system: Iterable[Document]) -> Scores:
    """Score the system's documents against the gold ones that have the same ids."""
    return sum(score_documents(gold, system), Scores({}))


def score_documents(gold: Iterable[Document], system: Iterable[Document]) -> list[Scores]:
    """Return each gold document's scores. One that the system lacks counts as left empty."""
    return score_pairs(list(pair_documents(list(gold), list(system))))


def score_pairs(pairs: Sequence[tuple[Document, Document]]) -> list[Scores]:
    has_pronouns = any(found.has_pronouns for _, found in pairs)
    scores = []
    for wanted, found in pairs:
        if not wanted.has_events and not wanted.has_pronouns:
            raise InputError(f'{wanted.place}: a gold record needs "events" or "pronouns".')
        counts = {}
        if wanted.has_events:
            counts = score_events(wanted.events, found.events, wanted.place).counts
        if wanted.has_pronouns and (has_pronouns or not wanted.has_events):
            counts["pronoun"] = mentions.pronoun_counts(wanted.pronouns, found.pronouns)
        scores.append(Scores(counts))
    return scores


def score_events(gold: Sequence[Event], system: Sequence[Event], place: str) -> Scores:
    """Score one document's mentions and chains."""
    for side, events in (("gold", gold), ("system", system)):
        seen = Counter((e.span, e.pieces, mentions.plain_label(e.type)) for e in events)
        for (span, _, _), n in seen.items():
            if n > 1:
                logger.warning(
                    f"{place}: the {side} span {span.start}:{span.end} has one type {n} times. "
                    "Each counts as a mention of its own, and they are matched in order."
                )
    overlap = mentions.chain_overlap(gold, system)
    n_exact = overlap.shared.total()
    counts = {"trigger": Counts(n_exact, len(gold), n_exact, len(system))}
    counts |= {name: metric(overlap) for name, metric in METRICS.items()}
    for name, attributes in mentions.ATTRIBUTES.items():
        counts[f"kbp_{name}"] = mentions.trigger_counts(gold, system, attributes)
    return Scores(counts)


def pair_documents(
    gold: Sequence[Document], system: Sequence[Document]
) -> Iterator[tuple[Document, Document]]:
    """Yield each gold document with the system's version of it, which must have the same text.

    The system's mentions in the spans that a gold record lists as "unscored" are left out.
    """
    if system and not any(document.has_events or document.has_pronouns for document in system):
        raise InputError(f'{system[0].place}: no system record has "events" or "pronouns".')
    by_id = all(document.id is not None for document in [*gold, *system])
    keys = [[str(d.id) if by_id else d.text for d in side] for side in (gold, system)]
    for wanted, k in zip(gold, pair_keys(*keys), strict=True):
        found = Document(wanted.text) if k is None else system[k]
        if found.text != wanted.text:
            raise InputError(
                f"{found.place}: the text differs from that of {wanted.place}, "
                "so their offsets can't be compared."
            )
        yield wanted, replace(found, events=scored_events(wanted, found.events))


def scored_events(gold: Document, events: list[Event]) -> list[Event]:
    with located(gold.place):
        unscored = take_list(dict(gold.extra), "unscored", Span.from_json)
    if not unscored:
        return events
    annotated = {event.span for event in gold.events}
    return [
        event
        for event in events
        if event.span in annotated or not any(a <= event.start < b for a, b in unscored)
    ]


def pair_keys(gold: Sequence[str], system: Sequence[str]) -> list[int | None]:
    """Return where each gold key is among the system's. Repeated keys pair in order."""
    places = defaultdict(list)
    for k in reversed(range(len(system))):
        places[system[k]].append(k)
    found = [places[key].pop() if places[key] else None for key in gold]
    n_missing = found.count(None)
    n_extra = len(system) - len(gold) + n_missing
    if gold and system and n_missing == len(gold):
        raise InputError(
            f"The gold and system files have no document in common: gold starts with "
            f"{gold[0][:40]!r}, and the system with {system[0][:40]!r}."
        )
    if n_missing:
        logger.warning("%d gold document(s) have no system output and count as empty.", n_missing)
    if n_extra:
        logger.warning("%d system document(s) are not in the gold file: not scored.", n_extra)
    return found

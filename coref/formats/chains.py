"""A document's chains as people read them, for the text report and the page."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from coref.document import ROLES, Document, Event, Pronoun, Span


@dataclass
class Chain:
    """An event with its pronouns, or pronouns with a predicate that has no event type."""

    events: list[Event]
    pronouns: list[Pronoun] = field(default_factory=list)

    @property
    def mentions(self) -> list[Event | Pronoun]:
        return sorted([*self.events, *self.pronouns], key=lambda mention: mention.span)

    @property
    def type(self) -> str | None:
        return _commonest(event.type for event in self.events)

    @property
    def realis(self) -> str | None:
        return _commonest(event.realis for event in self.events)

    @property
    def score(self) -> float | None:
        """The mean score of the mentions."""
        scores = [mention.score for mention in self.mentions if mention.score is not None]
        return fmean(scores) if scores else None

    @property
    def participants(self) -> dict[str, Span]:
        """For each role, the first mention's that has one."""
        found: dict[str, Span] = {}
        for event in self.events:
            found = event.participants | found
        return {role: found[role] for role in [*ROLES, *found] if role in found}


def gather_chains(document: Document) -> list[Chain]:
    """Return the chains in the order of the text, each with the pronouns that refer to it."""
    chains = [Chain(events) for events in document.chains]
    by_id = {chain.events[0].chain: chain for chain in chains if chain.events[0].chain is not None}
    by_span = {event.span: chain for chain in chains for event in chain.events}
    for pronoun in document.pronouns:
        if (span := pronoun.antecedent) is None:
            continue
        chain = by_span.get(span) if pronoun.chain not in by_id else by_id[pronoun.chain]
        if chain is None:
            chain = by_span[span] = Chain([Event(*span, text=document[span])])
            chains.append(chain)
        chain.pronouns.append(pronoun)
    return sorted(chains, key=lambda chain: chain.events[0].span)


def summary(document: Document) -> str:
    """Return, for example, "9 mentions of 5 events, 1 pronoun"."""
    parts = []
    if document.events:
        n_mentions, n_events = len(document.events), len(document.chains)
        parts.append(f"{count(n_mentions, 'mention')} of {count(n_events, 'event')}")
    if n_pronouns := sum(pronoun.antecedent is not None for pronoun in document.pronouns):
        parts.append(count(n_pronouns, "pronoun"))
    return ", ".join(parts) or "no events"


def title(document: Document) -> str:
    return (document.origin or "Document") if document.id is None else str(document.id)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def _commonest(labels: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, labels))
    return counts.most_common(1)[0][0] if counts else None

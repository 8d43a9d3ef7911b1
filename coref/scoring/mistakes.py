"""What a system got wrong in one document, mention by mention, for a person to look at."""

from collections.abc import Iterator
from typing import NamedTuple

from coref.document import Document, Span, chain_numbers
from coref.scoring.mentions import accepts, exact_matches


class Mistake(NamedTuple):
    span: Span
    kind: str  # "missed", "spurious", "wrong type", "wrong link" or "missed link"
    note: str


def find_mistakes(gold: Document, system: Document) -> list[Mistake]:
    """Return the mistakes in the order of the text, for whatever both documents annotate."""
    mistakes: list[Mistake] = []
    if gold.has_events:
        pairs = {match.system: match.gold for match in exact_matches(gold.events, system.events)}
        mistakes += _mention_mistakes(gold, system, pairs)
        mistakes += _link_mistakes(gold, system, pairs)
    if gold.has_pronouns and system.has_pronouns:
        mistakes += _pronoun_mistakes(gold, system)
    return sorted(mistakes)


def _mention_mistakes(gold: Document, system: Document, pairs: dict[int, int]) -> Iterator[Mistake]:
    found = set(pairs.values())
    missed: dict[Span, list[str]] = {}
    for i, event in enumerate(gold.events):
        if i not in found:
            missed.setdefault(event.span, []).append(event.type or "an event")
    for j, event in enumerate(system.events):
        if j in pairs:
            continue
        if missed.get(event.span):
            yield Mistake(event.span, "wrong type", f"{missed[event.span].pop()}, not {event.type}")
        else:
            yield Mistake(event.span, "spurious", f"taken for {event.type or 'an event'}")
    for span, types in missed.items():
        yield from (Mistake(span, "missed", kind) for kind in types)


def _link_mistakes(gold: Document, system: Document, pairs: dict[int, int]) -> Iterator[Mistake]:
    """Among the mentions on both sides, blame the first that joins, or splits, two chains."""
    gold_chains, system_chains = chain_numbers(gold.events), chain_numbers(system.events)
    last_in_gold: dict[int, str] = {}
    last_in_system: dict[int, str] = {}
    seen = set()
    for j in sorted(pairs, key=lambda j: system.events[j].span):
        event, wanted, found = system.events[j], gold_chains[pairs[j]], system_chains[j]
        if (wanted, found) not in seen:
            if found in last_in_system:
                yield Mistake(event.span, "wrong link", f"not the event of {last_in_system[found]}")
            if wanted in last_in_gold:
                yield Mistake(event.span, "missed link", f"the event of {last_in_gold[wanted]}")
        seen.add((wanted, found))
        last_in_gold[wanted] = last_in_system[found] = f"“{event.text}”"


def _pronoun_mistakes(gold: Document, system: Document) -> Iterator[Mistake]:
    wanted = {pronoun.span: pronoun for pronoun in gold.pronouns}
    found = {pronoun.span: pronoun.antecedent for pronoun in system.pronouns}
    for span in wanted.keys() | found.keys():
        right, given = wanted[span].antecedent if span in wanted else None, found.get(span)
        if right and not given:
            yield Mistake(span, "missed", f"refers to “{gold[right]}”")
        elif given and not right:
            yield Mistake(span, "spurious", f"does not refer to “{gold[given]}”")
        elif given and right and not accepts(wanted[span], given):
            yield Mistake(span, "wrong link", f"refers to “{gold[right]}”, not “{gold[given]}”")

"""Which system mention answers which gold one, by the rules of the TAC KBP scorer (1.8)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from coref.document import Event, Pronoun, Span, chain_numbers
from coref.scoring.metrics import Counts, Overlap

# The labels that must agree, for each of the scorer's four trigger scores.
ATTRIBUTES = {
    "plain": (),
    "type": ("type",),
    "realis": ("realis",),
    "type+realis": ("type", "realis"),
}


class Match(NamedTuple):
    gold: int
    system: int
    dice: float


def plain_label(label: str | None) -> str:
    """Spell `Justice.Arrest-Jail` and `justice_arrestjail` alike."""
    return "".join(filter(str.isalnum, (label or "").lower()))


def align(
    gold: Sequence[Event], system: Sequence[Event], attributes: Sequence[str] = ("type",)
) -> list[Match]:
    """Match overlapping mentions whose labels agree, one to one, the closest pairs first."""

    def agree(i: int, j: int, attribute: str) -> bool:
        wanted, found = (plain_label(getattr(e, attribute)) for e in (gold[i], system[j]))
        return wanted in (found, "notannotated", "")

    candidates = [
        Match(i, j, _dice(gold[i], system[j]))
        for i, j in _overlapping(gold, system)
        if all(agree(i, j, attribute) for attribute in attributes)
    ]
    matches, used_gold, used_system = [], set(), set()
    for match in sorted(candidates, key=lambda m: (-m.dice, m.system, m.gold)):
        if match.dice and match.gold not in used_gold and match.system not in used_system:
            matches.append(match)
            used_gold.add(match.gold)
            used_system.add(match.system)
    return matches


def exact_matches(gold: Sequence[Event], system: Sequence[Event]) -> list[Match]:
    """Match the mentions that have the same span and type."""
    return [match for match in align(gold, system) if match.dice == 1]


def chain_overlap(gold: Sequence[Event], system: Sequence[Event]) -> Overlap:
    gold_chains, system_chains = chain_numbers(gold), chain_numbers(system)
    shared = Counter((gold_chains[i], system_chains[j]) for i, j, _ in exact_matches(gold, system))
    return Overlap([*Counter(gold_chains).values()], [*Counter(system_chains).values()], shared)


def trigger_counts(
    gold: Sequence[Event], system: Sequence[Event], attributes: Sequence[str]
) -> Counts:
    """Give partial credit. As officially, a document with no gold mention costs no precision."""
    credit = sum(match.dice for match in align(gold, system, attributes))
    return Counts(credit, len(gold), credit, len(system) if gold else 0)


def pronoun_counts(gold: Sequence[Pronoun], system: Sequence[Pronoun]) -> Counts:
    wanted = {p.span: p for p in gold if p.antecedent}
    resolved = {p.span: p.antecedent for p in system if p.antecedent}
    right = sum(accepts(wanted[span], resolved[span]) for span in wanted.keys() & resolved.keys())
    return Counts(right, len(wanted), right, len(resolved))


def accepts(gold: Pronoun, antecedent: Span) -> bool:
    """An antecedent is right if it overlaps the gold one, or another that the gold accepts."""
    return any(option and _shared(antecedent, option) for option in (gold.antecedent, *gold.accept))


def _shared(a: Span, b: Span) -> int:
    return max(0, min(a.end, b.end) - max(a.start, b.start))


def _dice(a: Event, b: Event) -> float:
    first, second = a.pieces or [a.span], b.pieces or [b.span]
    shared = sum(_shared(x, y) for x in first for y in second)
    return 2 * shared / sum(end - start for start, end in [*first, *second])


def _overlapping(gold: Sequence[Event], system: Sequence[Event]) -> Iterator[tuple[int, int]]:
    """Yield the indices of the pairs that overlap, in one sweep over the text."""
    sides = (gold, system)
    starts = sorted((e.start, side, k) for side in (0, 1) for k, e in enumerate(sides[side]))
    active: list[list[int]] = [[], []]
    for start, side, k in starts:
        other = 1 - side
        active[other] = [m for m in active[other] if sides[other][m].end > start]
        yield from ((m, k) if side else (k, m) for m in active[other])
        active[side].append(k)

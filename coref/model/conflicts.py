"""Participants that tell two mentions apart: "the London attack" is not "the attack in Paris".

This is a rule of decoding, as too few training pairs name two places or people to learn it from.
"""

from collections import defaultdict
from collections.abc import Sequence

from coref.analysis import Analysis
from coref.model.candidates import Candidate

_NAMED = {"place": "GPE", "patient": "PERSON"}
Identity = dict[str, set[str]]  # for some roles, the words by which the participant is known


def identities(analysis: Analysis, candidates: Sequence[Candidate]) -> list[Identity]:
    aliases, found = _aliases(analysis), []
    for candidate in candidates:
        heads, identity = dict(candidate.participants), {}
        # The place of "attacked a village in Mali" may hang on the village.
        for marker in analysis.children[heads["patient"]] if "patient" in heads else ():
            if analysis.lowered[marker] == "in" and analysis.children[marker]:
                heads.setdefault("place", analysis.children[marker][0])
        for role, kind in _NAMED.items():
            mention = analysis.entity_at.get(heads.get(role, -1))
            if mention and mention.type == kind:
                identity[role] = {
                    word for k in mention.tokens for word in aliases[analysis.lowered[k]]
                }
        found.append(identity)
    return found


def _aliases(analysis: Analysis) -> dict[str, set[str]]:
    """Words of one entity belong together, as do those of "Troy, Michigan" or "Aden in Yemen"."""
    groups: dict[int, set[str]] = defaultdict(set)
    names = [mention for mention in analysis.entities if mention.type in _NAMED.values()]
    for before, mention in zip(names[:1] + names, names, strict=False):
        groups[mention.chain].update(analysis.lowered[k] for k in mention.tokens)
        gap = range(before.tokens.stop, mention.tokens.start)
        is_near = len(gap) < 4 and {"and", "."}.isdisjoint(analysis.lowered[k] for k in gap)
        if before.type == mention.type == "GPE" and is_near:
            groups[mention.chain].update(analysis.lowered[k] for k in before.tokens)
    aliases: dict[str, set[str]] = defaultdict(set)
    for words in groups.values():
        for word in words:
            aliases[word] |= words
    return aliases


def conflict(a: Identity, b: Identity) -> bool:
    return any(role in b and words.isdisjoint(b[role]) for role, words in a.items())

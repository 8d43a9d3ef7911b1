"""Pronouns, the predicates that they may refer to, and predicates' core arguments."""

from typing import NamedTuple

from coref.analysis import Analysis

PRONOUNS = ("it", "this", "that")
WINDOW = 2  # sentences before the pronoun's own
MAX_DISTANCE = 200  # tokens, for text with no sentence breaks
_NO_CLAUSE = {"aux", "auxpass", "amod", "prep", "compound", "agent", "case"}
_ROLES = {
    "A0": {"nsubj", "csubj"},
    "A1": {"dobj", "nsubjpass", "csubjpass", "ccomp", "xcomp", "attr", "acomp"},
    "other": {"dative", "oprd"},
}
ROLES = tuple(_ROLES)


class Question(NamedTuple):
    pronoun: int
    governor: int  # its predicate, or itself if it has none
    candidates: list[int]  # in the order of the text


def is_pronoun(analysis: Analysis, k: int) -> bool:
    """Determiners, complementisers, relativisers and marked expletives are not."""
    token = analysis.tokens[k]
    return (
        analysis.lowered[k] in PRONOUNS
        and token.tag in ("PRP", "DT")
        and token.dep not in ("det", "expl")
    )


def is_predicate(analysis: Analysis, k: int) -> bool:
    """The parser makes a copula the head of its clause, so that clause counts once."""
    token = analysis.tokens[k]
    return token.tag.startswith("VB") and token.dep not in _NO_CLAUSE


def find_questions(analysis: Analysis) -> list[Question]:
    questions = []
    for k, word in enumerate(analysis.lowered):
        if word in PRONOUNS and is_pronoun(analysis, k):
            own = governor(analysis, k)
            start = analysis.sentences[max(analysis.tokens[k].sentence - WINDOW, 0)].start
            earlier = range(max(start, k - MAX_DISTANCE), k)
            candidates = [c for c in earlier if c != own and is_predicate(analysis, c)]
            questions += [Question(k, own, candidates)] * bool(candidates)
    return questions


def governor(analysis: Analysis, k: int) -> int:
    above = k
    while analysis.tokens[above].head != above:
        above = analysis.tokens[above].head
        if is_predicate(analysis, above):
            return above
    return k


def is_main(analysis: Analysis, k: int, through: tuple[str, ...] = ("conj",)) -> bool:
    """Whether a predicate is its sentence's root, or is reached from it by such arcs alone."""
    while analysis.tokens[k].head != k and analysis.tokens[k].dep in through:
        k = analysis.tokens[k].head
    return analysis.tokens[k].head == k


def core_arguments(analysis: Analysis, predicate: int, roles: tuple[str, ...]) -> list[int]:
    """Return the heads of the arguments with the given roles. A passive's agent is A0."""
    found = []
    for k in analysis.children[predicate]:
        dep = analysis.tokens[k].dep
        if dep == "agent" and "A0" in roles:
            found += [c for c in analysis.children[k] if analysis.tokens[c].dep == "pobj"]
        elif any(dep in _ROLES[role] for role in roles):
            found.append(k)
    return found

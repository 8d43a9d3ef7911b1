"""An event's agent, patient, place and time, as far as the parse gives them."""

from collections.abc import Iterator

from coref.analysis.records import Analysis
from coref.document import Span

_PLACES = {"GPE", "LOC", "FAC"}
_TIMES = {"DATE", "TIME"}
_SHARES_SUBJECT = {"conj", "xcomp", "advcl", "pcomp"}
_RELATIVE_TAGS = {"WP", "WDT"}
_REACH = 3  # arcs
_PHRASE_LENGTH = 8  # tokens


def find_participants(analysis: Analysis, trigger: int) -> dict[str, int]:
    """Return the head token of each role that is filled. Passives swap roles."""
    tokens, language = analysis.tokens, analysis.language
    found: dict[str, int] = {}
    token = tokens[trigger]
    is_verb = token.pos in ("VERB", "AUX")
    for marker, k in _dependents(analysis, trigger):
        if role := _role(analysis, is_verb, marker, k):
            found.setdefault(role, k)
    if (subject := _subject(analysis, trigger)) is not None:
        undergoes = token.lemma in language.undergone or _is_passive(analysis, trigger)
        found.setdefault("patient" if undergoes else "agent", subject)
    if not is_verb and token.dep in language.objects | language.subjects:
        # The setting of "launched an attack in Paris" often hangs on the verb.
        for marker, k in _dependents(analysis, token.head):
            if (role := _role(analysis, True, marker, k)) in ("place", "time"):
                found.setdefault(role, k)
    return {role: k for role, k in found.items() if k != trigger}


def phrase_span(analysis: Analysis, head: int) -> Span:
    """Return a participant's words: its name, or its head with the modifiers before it."""
    mention = analysis.entity_at.get(head)
    tokens = mention.tokens if mention else range(head, head + 1)
    start = tokens.start
    while start > max(tokens.start - _PHRASE_LENGTH, 0):
        before = analysis.tokens[start - 1]
        if before.pos in ("ADP", "AUX", "SCONJ") and before.dep != "advmod":
            break
        if not _descends(analysis, start - 1, head):
            break
        start -= 1
    return analysis.span_of(range(start, tokens.stop))


def _descends(analysis: Analysis, k: int, ancestor: int) -> bool:
    for _ in range(_REACH + 1):
        k = analysis.tokens[k].head
        if k == ancestor:
            return True
    return False


def _dependents(analysis: Analysis, head: int) -> Iterator[tuple[str, int]]:
    """Yield a token's dependents, each with the preposition that leads to it or with ""."""
    tokens, children = analysis.tokens, analysis.children
    for k in children[head]:
        if tokens[k].dep not in analysis.language.prepositions:
            yield "", k
            continue
        for child in children[k]:
            if tokens[child].dep == "case":
                yield analysis.lowered[child], k
            elif tokens[child].dep == "pobj":
                yield analysis.lowered[k], child


def _role(analysis: Analysis, of_verb: bool, marker: str, k: int) -> str | None:
    token, language = analysis.tokens[k], analysis.language
    modifies = not of_verb and token.dep in language.noun_modifiers
    if token.dep in language.objects:
        return "patient"
    if token.entity_type in _TIMES and not token.dep.startswith(("nsubj", "conj")):
        return "time"
    if token.entity_type in _PLACES and (modifies or marker in language.place_markers):
        return "place"
    if marker in language.agent_markers or token.dep == "poss":
        return "agent"
    if marker in language.patient_markers and not (of_verb and language.spaced):
        return "patient"
    if marker in language.place_markers and any(
        analysis.tokens[near].entity_type in _PLACES for _, near in _dependents(analysis, k)
    ):
        return "place"
    if modifies and token.pos in ("NOUN", "PROPN"):
        return "agent" if token.entity_type else "patient"
    return None


def _subject(analysis: Analysis, k: int) -> int | None:
    """Return a predicate's own subject, or the one that its clause shares or modifies."""
    tokens, language = analysis.tokens, analysis.language
    for _ in range(_REACH):
        token = tokens[k]
        for child in analysis.children[k]:
            dep = tokens[child].dep
            if dep in language.subjects or dep in language.passive_subjects:
                is_relative = tokens[child].tag in _RELATIVE_TAGS and token.dep == "relcl"
                return token.head if is_relative else child
        if token.pos != "VERB":
            return None
        if token.dep in ("acl", "amod"):
            return token.head
        if token.dep not in _SHARES_SUBJECT:
            return None
        k = tokens[token.head].head if token.dep == "pcomp" else token.head
    return None


def _is_passive(analysis: Analysis, k: int) -> bool:
    deps = {analysis.tokens[child].dep for child in analysis.children[k]}
    if deps & {"auxpass", "nsubjpass"}:
        return True
    return analysis.tokens[k].tag == "VBN" and not deps & {"aux", "dobj"}

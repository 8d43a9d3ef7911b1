"""The features of a candidate's subtype (section 3.1.1) and of its realis."""

from bisect import bisect_left

from coref.analysis import Analysis, EntityMention
from coref.model.candidates import Candidate

_WINDOW = 3
_SYNTACTIC_REACH = 4  # arcs


def trigger_features(analysis: Analysis, candidate: Candidate) -> list[str]:
    words, lemma, tokens = analysis.lowered, candidate.lemma, candidate.tokens
    before = words[max(tokens.start - _WINDOW, 0) : tokens.start]
    window = [*before, candidate.word, *words[tokens.stop : tokens.stop + _WINDOW]]
    row = ["bias", f"word {candidate.word}", f"lemma {lemma}"]
    row += [f"bigram {k - len(before)} {window[k]} {window[k + 1]}" for k in range(len(window) - 1)]
    for name, find in (("syntax", _nearest_in_tree), ("text", _nearest_in_text)):
        if entity := find(analysis, candidate):
            row += [
                f"lemma {lemma} & nearest in {name} {words[entity.head]}",
                f"lemma {lemma} & nearest in {name} {entity.type}",
            ]
    for role in ("agent", "patient"):
        if (k := candidate.participants.get(role)) is not None:
            row += [f"{role} {words[k]}", f"{role} {entity_type(analysis, k)}"]
    if len(tokens) > 1:
        ends = analysis.tokens[tokens[0]], analysis.tokens[tokens[-1]]
        row += [f"first {ends[0].lemma}", f"last {ends[1].lemma}"]
        row += ["tags " + " ".join(analysis.tokens[k].pos for k in tokens)]
    if candidate.span != analysis.span_of(tokens):
        whole = "|".join(words[k] for k in tokens)
        row += ["part of a word", f"{candidate.word} within a word", f"{candidate.word} of {whole}"]
    return row


def realis_features(analysis: Analysis, candidate: Candidate) -> list[str]:
    """Tense, modals, negation and determiners, of the trigger and of what governs it."""
    token = analysis.tokens[candidate.head]
    head = analysis.tokens[token.head]
    row = ["bias", f"tag {token.tag} {token.dep}", f"word {candidate.word}", f"head {head.lemma}"]
    row.append(f"above {analysis.tokens[head.head].lemma} {analysis.tokens[head.head].tag}")
    for name, k in (("own", candidate.head), ("head's", token.head)):
        for child in analysis.children[k]:
            if analysis.tokens[child].dep.startswith(("aux", "neg", "mark", "det", "advmod")):
                row.append(f"{name} {analysis.lowered[child]}")
    return row + [f"has {role}" for role in candidate.participants]


def entity_type(analysis: Analysis, k: int) -> str:
    mention = analysis.entity_at.get(k)
    return mention.type if mention else analysis.tokens[k].pos


def _nearest_in_text(analysis: Analysis, candidate: Candidate) -> EntityMention | None:
    at = bisect_left(analysis.entities, candidate.head, key=lambda mention: mention.head)
    near = [m for m in analysis.entities[max(at - 2, 0) : at + 3] if m.head not in candidate.tokens]
    return min(near, key=lambda mention: abs(mention.head - candidate.head), default=None)


def _nearest_in_tree(analysis: Analysis, candidate: Candidate) -> EntityMention | None:
    seen, frontier = set(candidate.tokens), [candidate.head]
    for _ in range(_SYNTACTIC_REACH):
        around = (n for k in frontier for n in (*analysis.children[k], analysis.tokens[k].head))
        frontier = [k for k in around if k not in seen]
        seen.update(frontier)
        for k in frontier:
            if (mention := analysis.entity_at.get(k)) and mention.head not in candidate.tokens:
                return mention
    return None

"""Entity mentions, and their chains by a sieve that prefers no link to a doubtful one."""

from collections.abc import Iterator

from coref.analysis.records import Analysis, EntityMention

QUANTITIES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}
_PLURAL_TAGS = {"NNS", "NNPS"}
_PRONOUN_REACH = 12  # mentions


def find_entities(analysis: Analysis) -> list[EntityMention]:
    """Link by name, acronym and head word, then by apposition, then pronouns by agreement."""
    mentions = list(_mentions(analysis))
    at = {k: n for n, mention in enumerate(mentions) for k in mention.tokens}
    chains = list(range(len(mentions)))  # Each points to an earlier mention, or to itself.
    latest: dict[tuple[str, str], int] = {}
    genders: dict[int, str] = {}
    for n, mention in enumerate(mentions):
        head = analysis.tokens[mention.head]
        sought, offered = _keys(analysis, mention)
        antecedent = next((latest[key] for key in sought if key in latest), n)
        if antecedent == n and head.dep == "appos" and mention.type not in QUANTITIES:
            antecedent = min(at.get(head.head, n), n)
        kind = analysis.language.pronouns.get(analysis.lowered[mention.head])
        if mention.type == "PRON" and kind:
            agreeing = [
                m
                for m in range(max(n - _PRONOUN_REACH, 0), n)
                if _agrees(analysis, mentions[m], kind) and genders.get(chains[m], kind) == kind
            ]
            antecedent = max(
                agreeing, key=lambda m: _prominence(analysis, mentions[m], mention), default=n
            )
            if kind in ("male", "female"):
                genders[chains[antecedent]] = kind
        chains[n] = chains[antecedent]
        latest.update(dict.fromkeys(offered, n))
    return [mention._replace(chain=chain) for mention, chain in zip(mentions, chains, strict=True)]


def _mentions(analysis: Analysis) -> Iterator[EntityMention]:
    tokens = analysis.tokens
    k = free = 0
    while k < len(tokens):
        token, stop = tokens[k], k + 1
        if token.entity_type:
            while stop < len(tokens) and tokens[stop].entity_type and not tokens[stop].begins_name:
                stop += 1
            name = range(k, stop)
            yield EntityMention(name, analysis.head_of(name), token.entity_type, -1)
            free = stop
        elif token.pos in ("NOUN", "PROPN") and not token.dep.startswith("compound"):
            start = k
            while start > free and tokens[start - 1].dep.startswith("compound"):
                start -= 1
            yield EntityMention(range(start, stop), k, "NOUN", -1)
            free = stop
        elif token.pos == "PRON":
            yield EntityMention(range(k, stop), k, "PRON", -1)
            free = stop
        k = stop


def _keys(analysis: Analysis, mention: EntityMention) -> tuple[list[tuple[str, str]], ...]:
    """Return the keys by which a mention seeks an antecedent, and those by which it is found."""
    if mention.type == "PRON":
        return [], []
    words = [analysis.lowered[k] for k in mention.tokens]
    words = [word for word in words if word not in ("the", "'s", "'")] or words
    whole = ("name", " ".join(words))
    if mention.type in QUANTITIES:
        return [whole] if mention.type == "DATE" else [], [whole]
    if mention.type == "NOUN":
        head = ("head", analysis.lowered[mention.head])
        modifiers = [analysis.tokens[k] for k in analysis.children[mention.head]]
        if any(m.lemma in ("a", "an", "another", "other") or m.dep == "nummod" for m in modifiers):
            return [], [whole, head]
        return [whole] if len(words) > 1 else [head, whole], [whole, head]
    offered = [whole]
    if len(words) > 1:
        initials = "".join(w[0] for w in words if w not in ("of", "and", "for"))
        offered += [("acronym", initials), ("name", words[-1 if mention.type == "PERSON" else 0])]
        if mention.type not in ("PERSON", "ORG"):
            offered.pop()
        if mention.type != "PERSON":
            offered.append(("head", analysis.lowered[mention.head]))
    sought = [whole]
    if analysis.tokens[mention.head].word.isupper():
        sought.append(("acronym", whole[1].replace(".", "")))
    return sought, offered


def _agrees(analysis: Analysis, mention: EntityMention, kind: str) -> bool:
    head = analysis.tokens[mention.head]
    if mention.type == "PRON":
        return analysis.language.pronouns.get(analysis.lowered[mention.head]) == kind
    if head.dep in analysis.language.noun_modifiers or mention.type in QUANTITIES:
        return False
    if kind == "plural":
        return head.tag in _PLURAL_TAGS
    if kind == "thing":
        return mention.type != "PERSON" and head.tag not in _PLURAL_TAGS
    is_subject = head.dep.startswith("nsubj") and head.tag not in _PLURAL_TAGS
    return mention.type == "PERSON" or (mention.type == "NOUN" and is_subject)


def _prominence(analysis: Analysis, mention: EntityMention, pronoun: EntityMention) -> float:
    head = analysis.tokens[mention.head]
    distance = analysis.tokens[pronoun.head].sentence - head.sentence
    is_subject = head.dep.startswith("nsubj")
    return 1.5 * is_subject + 2 * (mention.type != "NOUN") - distance + mention.head * 1e-7

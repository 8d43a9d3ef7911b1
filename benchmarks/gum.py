"""GUM's own phrase trees and entity chains, laid over our tokens."""

import re
import tarfile
from typing import NamedTuple

from nltk import Tree

from coref import Span
from coref.pronouns.phrases import Node, Phrases

_BRACKET = re.compile(r"\((\d+)[^()]*(\))?|(\d+)\)")


class Word(NamedTuple):
    form: str
    head: int  # in the document; -1 for a root
    entities: str


def read_gum(path):
    """Return each document's words and trees, by its id."""
    words, trees = {}, {}
    with tarfile.open(path) as archive:
        for member in archive:
            name, _, kind = member.name.rpartition("/")[2].partition(".")
            if kind == "conllu":
                words[name] = _words(archive.extractfile(member).read().decode())
            elif kind == "ptb":
                trees[name] = archive.extractfile(member).read().decode()
    return {name: (own, trees[name]) for name, own in words.items()}


def _words(conllu):
    words = []
    for line in conllu.split("\n"):
        fields = line.split("\t")
        if fields[0].isdigit():
            first, head = len(words) - int(fields[0]), int(fields[6])
            entities = re.search(r"(?:^|\|)Entity=([^|]*)", fields[9])
            words.append(
                Word(fields[1], first + head if head else -1, entities[1] if entities else "")
            )
    return words


def align(words, text, analysis):
    """Return, for each of GUM's words, our tokens that it overlaps."""
    tokens, position = [], 0
    for word in words:
        start = text.find(word.form, position, position + len(word.form) + 40)
        if start >= 0:
            position = start + len(word.form)
        tokens.append(analysis.covering(Span(start, position)) if start >= 0 else range(0))
    return tokens


def gold_phrases(trees, tokens, analysis):
    """A token that matches none of GUM's words keeps its projected place."""
    phrases, leaves = Phrases(analysis), iter(tokens)
    tags, position = {}, 0
    pending = [
        (tree, phrases.top)
        for root in Tree.fromstring(f"(ALL {trees})")[::-1]
        for tree in root[::-1]
    ]
    while pending:
        tree, parent = pending.pop()
        label = re.sub(r"(?<=\w)[-=].*", "", tree.label())
        if isinstance(tree[0], str):
            own = next(leaves, range(0))
            position = own[-1] if own else position
            tags |= {k: parent.add(label, k, analysis.lowered[k]) for k in own}
        else:
            node: Node = parent.add(label, position + 1)
            pending += [(child, node) for child in tree[::-1]]
    for k in range(len(analysis.tokens)):
        phrases[k]
    phrases.tags |= tags
    return phrases


def gold_entities(words, tokens, analysis):
    """Return the chain of each noun phrase, by its head among our tokens."""
    opened, chains = {}, {}
    for k, word in enumerate(words):
        for start, single, end in _BRACKET.findall(word.entities):
            if start:
                opened.setdefault(start, []).append(k)
            if (end or single) and opened.get(end or start):
                span = range(opened[end or start].pop(), k + 1)
                head = tokens[next((n for n in span if words[n].head not in span), k)]
                if head and analysis.tokens[head[-1]].pos in ("NOUN", "PROPN", "PRON", "NUM"):
                    chains.setdefault(head[-1], int(end or start))
    return chains

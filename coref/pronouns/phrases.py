"""Phrase trees projected from dependencies."""

from dataclasses import dataclass, field

from coref.analysis import Analysis

_PHRASES = {
    "NOUN": "NP",
    "PROPN": "NP",
    "PRON": "NP",
    "NUM": "NP",
    "ADP": "PP",
    "ADJ": "ADJP",
    "ADV": "ADVP",
}
_BARE = {"compound", "amod", "nummod", "nmod", "prt", "neg", "case"}
_IN_VERB_PHRASE = {"aux", "auxpass", "neg"}


@dataclass(eq=False)
class Node:
    label: str
    parent: "Node | None"
    start: int  # of its first token, which orders it among its siblings
    word: str | None = None  # of a part of speech
    children: list["Node"] = field(default_factory=list)

    def add(self, label: str, start: int, word: str | None = None) -> "Node":
        self.children.append(Node(label, self, start, word))
        return self.children[-1]


class Phrases:
    """A document's trees under one TOP node: `phrases[k]` is token k's part of speech."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.top = Node("TOP", None, 0)
        self.tags: dict[int, Node] = {}

    def __getitem__(self, k: int) -> Node:
        if k not in self.tags:
            root = k
            while self.analysis.tokens[root].head != root:
                root = self.analysis.tokens[root].head
            pending = [(root, self.top)]
            while pending:
                pending += self._project(*pending.pop())
        return self.tags[k]

    def _project(self, k: int, parent: Node) -> list[tuple[int, Node]]:
        """Add the phrases that token k heads, and return where each of its dependents goes."""
        tokens, dependents = self.analysis.tokens, self.analysis.children[k]
        token, deps = tokens[k], {tokens[d].dep for d in dependents}
        outer = clause = inner = parent
        if token.tag.startswith("VB") and token.dep not in _BARE | _IN_VERB_PHRASE:
            if "mark" in deps or token.dep == "relcl":
                outer = clause = parent.add("SBAR", k)
            if token.dep not in ("conj", "acl") or any("subj" in dep for dep in deps):
                clause = outer.add("S", k)
            inner = clause.add("VP", k)
            clause = inner if clause is parent else clause
        elif token.pos in _PHRASES and (dependents or token.dep not in _BARE):
            clause = inner = parent.add(_PHRASES[token.pos], k)
        elif dependents:
            clause = inner = parent.add("X", k)
        self.tags[k] = inner.add(token.tag, k, self.analysis.lowered[k])

        def home(d: int) -> Node:
            if tokens[d].dep == "mark" and outer is not parent:
                return outer
            follows = d > k and tokens[d].dep != "punct"
            return inner if follows or tokens[d].dep in _IN_VERB_PHRASE else clause

        return [(d, home(d)) for d in dependents]

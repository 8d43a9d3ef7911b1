"""The tree of a pronoun and a candidate: the Dynamic Competitive Tree, and three expansions."""

from collections import Counter
from typing import Literal

from coref.analysis import Analysis
from coref.pronouns.phrases import Node, Phrases
from coref.pronouns.predicates import Question, is_pronoun
from treekernels import escape

Shape = Literal["competitive", "minimum", "simple", "full"]


def pair_tree(
    analysis: Analysis, phrases: Phrases, question: Question, candidate: int, shape: Shape
) -> str:
    """Keep the paths between the marked words, and what the shape adds to them."""
    pronoun, marks = question.pronoun, dict[int, str]()
    between = range(candidate + 1, pronoun)
    if shape == "competitive":
        marks |= {k: "PCOMP" for k in between if is_pronoun(analysis, k)}
        marks |= {k: "ECOMP" for k in question.candidates if k in between}
        marks[question.governor] = "PRED"
    marks |= {candidate: "CAND", pronoun: "ANA"}
    marked = {phrases[k]: mark for k, mark in marks.items()}
    ends = [*marked, *(phrases[k] for k in between if shape == "full")]
    paths = [_path(node) for node in ends]
    counts = Counter(node for path in paths for node in path)
    root = next(node for node in paths[0] if counts[node] == len(paths))
    kept: dict[Node, list[Node]] = {node: [] for node in counts}
    for node in counts:
        if node.parent:
            kept[node.parent].append(node)
    if shape == "simple":
        kept = {node: node.children if node.parent else own for node, own in kept.items()}
    return _bracketed(root, kept, marked, merge=shape == "competitive")


def _path(node: Node) -> list[Node]:
    path = [node]
    while path[-1].parent:
        path.append(path[-1].parent)
    return path


def _bracketed(
    root: Node, kept: dict[Node, list[Node]], marks: dict[Node, str], *, merge: bool
) -> str:
    pieces, pending = [], list[Node | None]([root])
    while pending:
        if (node := pending.pop()) is None:
            pieces.append(")")
        elif node.word is not None:
            tagged = f"({escape(node.label)} {escape(node.word)})"
            pieces.append(f" ({marks[node]} {tagged})" if node in marks else f" {tagged}")
        else:
            children = sorted(kept.get(node, ()), key=lambda child: -child.start)
            if not (merge and len(children) == 1 and children[0].label == node.label):
                pieces.append(f" ({escape(node.label)}")
                pending.append(None)
            pending += children
    return "".join(pieces).lstrip()

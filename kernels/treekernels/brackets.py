"""Trees as bracketed text. Nothing here recurses, so depth is no concern."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

Tree = Any  # bracketed text, or an nltk.Tree
_TOKEN = re.compile(r"[()]|(?:[^\s()\\]+|\\[\s()\\]?)+")
_ESCAPED = re.compile(r"\\([\s()\\])")
_SPECIAL = re.compile(r"[\s()\\]")
OPEN, CLOSE = "(", ")"


def nodes(tree: Tree) -> list[tuple[str, int]]:
    """Return each node's label and number of children, children before their parent."""
    text = tree if isinstance(tree, str) else write_tree(tree)
    text = text.removeprefix("\ufeff")
    plain = "\\" not in text
    tokens = text.replace("(", " ( ").replace(")", " ) ").split() if plain else _TOKEN.findall(text)
    found: list[tuple[str, int]] = []
    stack: list[tuple[str, int]] = []
    label, n_children, previous = "", 0, ""
    for k, token in enumerate(tokens):
        if not stack and (k or token != OPEN):
            cause = "comes after the tree's end" if k else "is not an opening bracket"
            raise ValueError(f"{token[:20]!r} at position {_position(text, k)} {cause}.")
        if token == OPEN:
            stack.append((label, n_children + 1))
            label, n_children = "", 0
        elif token == CLOSE:
            found.append((label, n_children))
            label, n_children = stack.pop()
        elif previous == OPEN:
            label = token if plain else _ESCAPED.sub(r"\1", token)
        else:
            found.append((token if plain else _ESCAPED.sub(r"\1", token), 0))
            n_children += 1
        previous = token
    if stack or not found:
        cause = f"{len(stack)} bracket(s) are not closed" if stack else "there is no tree"
        raise ValueError(f"The text ends at position {len(text)}, and {cause}.")
    return found


def _position(text: str, k: int) -> int:
    return next(islice(_TOKEN.finditer(text), k, None)).start()


def read_tree(text: str) -> Tree:
    """Return an nltk.Tree. A backslash makes the next bracket, space or backslash literal."""
    from nltk import Tree

    stack: list[Any] = []
    for label, n_children in nodes(text):
        first = len(stack) - n_children
        stack[first:] = [Tree(label, stack[first:]) if n_children else label]
    return stack[0] if not isinstance(stack[0], str) else Tree(stack[0], [])


def write_tree(tree: Tree) -> str:
    """Return an nltk.Tree on one line, with brackets and spaces in its words escaped."""
    if not hasattr(tree, "label"):
        raise TypeError(f"A tree is bracketed text or an nltk.Tree, not {type(tree).__name__}.")
    return "".join(_pieces(tree)).lstrip()


def _pieces(tree: Tree) -> Iterator[str]:
    end = object()
    stack = [iter([tree])]
    while stack:
        node = next(stack[-1], end)
        if node is end:
            stack.pop()
            yield CLOSE * bool(stack)
        elif hasattr(node, "label"):
            yield f" ({escape(str(node.label()))}"
            stack.append(iter(node))  # type: ignore[call-overload]
        else:
            yield f" {escape(str(node)) or '()'}"


def escape(word: str) -> str:
    """Return a word or a label as it must be written between brackets."""
    return _SPECIAL.sub(r"\\\g<0>", word)

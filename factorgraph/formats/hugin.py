"""Hugin's NET, for discrete chance nodes."""

import re
from collections.abc import Iterator

import numpy as np

from factorgraph.arrays import Floats
from factorgraph.formats.bayes import Definitions
from factorgraph.formats.network import Network, numbers
from factorgraph.formats.scanner import FormatError, Scanner, quoted, unquoted, without_comments

_ATTRIBUTE = re.compile(r"\s*(\w+)\s*=")
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_FULL_NAME = "full_name"  # our attribute, for a name that is no identifier
_KEYWORDS = {"net", "node", "class", "potential", "discrete", "continuous", "decision", "utility"}


def read(text: str) -> Network:
    scanner, definitions, names = (
        Scanner(without_comments(text, r"%[^\n]*")),
        Definitions({}, {}),
        {},
    )
    try:
        while keyword := scanner.peek():
            scanner.word()
            if keyword == "net":
                scanner.skip_block()
            elif keyword == "node":
                node = scanner.word()
                names[node], states = _node(scanner, node)
                definitions.declare(node, states)
            elif keyword == "potential":
                _potential(scanner, definitions)
            elif keyword != "discrete":
                raise ValueError(
                    f"expected net, a discrete node or potential, not {keyword[:40]!r}"
                )
    except FormatError:
        raise
    except ValueError as error:
        raise scanner.error(str(error)) from None
    network = definitions.network()
    return network._replace(names=[names[node] for node in network.names])


def _attributes(scanner: Scanner) -> Iterator[str]:
    scanner.expect("{")
    while scanner.peek() != "}":
        yield scanner.until(_ATTRIBUTE, "=").lower()
    scanner.word()


def _node(scanner: Scanner, name: str) -> tuple[str, list[str]]:
    states = []
    for attribute in _attributes(scanner):
        if attribute == "states":
            scanner.expect("(")
            states = scanner.names(")")
        elif attribute == _FULL_NAME:
            name = unquoted(scanner.word())
        scanner.skip_statement()
    return name, states if any(states) else [str(k) for k in range(len(states))]


def _potential(scanner: Scanner, definitions: Definitions) -> None:
    scanner.expect("(")
    scope = " ".join(scanner.names(")")).replace("|", " ").split()
    shape, values = definitions.shape(scope), None
    for attribute in _attributes(scanner):
        if attribute == "data":
            values = scanner.numbers()
        elif attribute == "model_data" and values is None:
            raise ValueError(f"the table of {scope[0]!r} is a formula, and only data can be read")
        else:
            scanner.skip_statement()
    definitions.define(scope[0], scope[1:], np.ones(shape) if values is None else values)


def write(network: Network) -> Iterator[str]:
    conditionals, nodes, taken = network.conditionals(), [], set(network.names)
    yield "net\n{\n}\n"
    for v, name in enumerate(network.names):
        node = name
        if not _IDENTIFIER.fullmatch(name) or name.lower() in _KEYWORDS:
            node = f"node_{v}"
            while node in taken:
                node += "_"
        nodes.append(node)
        yield f"\nnode {node}\n{{\n  states = ({' '.join(map(quoted, network.state_names(v)))});\n"
        if node != name:
            yield f"  label = {quoted(name)};\n  {_FULL_NAME} = {quoted(name)};\n"
        yield "}\n"
    for node, (parents, table) in zip(nodes, conditionals, strict=True):
        given = " | " + " ".join(nodes[u] for u in parents) if parents else ""
        yield f"\npotential ({node}{given})\n{{\n  data = {_nested(table)};\n}}\n"


def _nested(table: Floats) -> str:
    return "(" + (numbers(table) if table.ndim == 1 else "\n    ".join(map(_nested, table))) + ")"

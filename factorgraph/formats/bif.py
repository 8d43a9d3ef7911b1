"""BIF, as bnlearn, JavaBayes, aGrUM and pgmpy write it."""

import itertools
import math
import re
from collections.abc import Iterator

import numpy as np

from factorgraph.formats.bayes import Definitions
from factorgraph.formats.network import Network, numbers
from factorgraph.formats.scanner import FormatError, Scanner, quoted, unquoted, without_comments

_TYPE = re.compile(r"\s*discrete\s*\[\s*(\d{1,9})\s*\]\s*\{", re.IGNORECASE)
_PLAIN = re.compile(r"[\w.+<>=-][\w.+<>=/-]*")


def read(text: str) -> Network:
    scanner = Scanner(without_comments(text, r"//[^\n]*|/\*.*?(?:\*/|\Z)"))
    definitions, tables = Definitions({}, {}), []
    try:
        while keyword := scanner.peek():
            scanner.word()
            if keyword == "variable":
                definitions.declare(*_variable(scanner))
            elif keyword in ("probability", "network"):
                tables += [scanner.position] * (keyword == "probability")
                scanner.skip_block()
            else:
                raise ValueError(f"expected network, variable or probability, not {keyword[:40]!r}")
        for scanner.position in tables:
            _probability(scanner, definitions)
    except FormatError:
        raise
    except ValueError as error:
        raise scanner.error(str(error)) from None
    return definitions.network()


def _variable(scanner: Scanner) -> tuple[str, list[str]]:
    name, states = unquoted(scanner.word()), []
    scanner.expect("{")
    while (keyword := scanner.word().lower()) != "}":
        if keyword == "type":
            if not (match := _TYPE.match(scanner.text, scanner.position)):
                raise ValueError(f"expected 'discrete [ N ] {{' as the type of {name!r}")
            scanner.position = match.end()
            if len(states := scanner.names("}")) != int(match[1]):
                raise ValueError(f"{name!r} promises {match[1]} states, and lists {len(states)}")
        elif keyword != ";":
            scanner.skip_statement()
    return name, states


def _probability(scanner: Scanner, definitions: Definitions) -> None:
    scanner.expect("(")
    scope = []
    while (word := scanner.word()) != ")":
        scope += [unquoted(word)] * (word not in ",|")
    size, *shape = definitions.shape(scope)
    child, *parents = scope
    positions = [{state: k for k, state in enumerate(definitions.states[u])} for u in parents]
    rows, default = {}, None
    scanner.expect("{")
    while (keyword := scanner.word().lower()) != "}":
        if keyword == "table":
            values = scanner.numbers()
            if len(values) != size * math.prod(shape):
                raise ValueError(
                    f"{child!r} needs {size * math.prod(shape)} numbers, not {len(values)}"
                )
            default = np.moveaxis(values.reshape(size, *shape), 0, -1)  # The child changes slowest.
        elif keyword in ("(", "default"):
            states = scanner.names(")") if keyword == "(" else None
            if len(values := scanner.numbers()) != size:
                raise ValueError(f"a row of {child!r} needs {size} numbers, not {len(values)}")
            if states is None:
                default = values
                continue
            states = [" ".join(states)] if len(parents) == 1 else states
            index = tuple(map(dict.get, positions, states))
            if len(states) != len(parents) or None in index or index in rows:
                raise ValueError(
                    f"({', '.join(states)}) is not a new choice of states of {', '.join(parents)}"
                )
            rows[index] = values
        elif keyword == "property":
            scanner.skip_statement()
        elif keyword != ";":
            raise ValueError(f"expected a row, 'table' or 'default', not {keyword[:40]!r}")
    if default is None and len(rows) < math.prod(shape):
        raise ValueError(f"the table of {child!r} has {len(rows)} of its {math.prod(shape)} rows")
    table = np.zeros((*shape, size))
    table[...] = 0 if default is None else default
    for index, values in rows.items():
        table[index] = values
    definitions.define(child, parents, table)


def write(network: Network) -> Iterator[str]:
    conditionals, names = network.conditionals(), [_name(name) for name in network.names]
    states = [[_name(state) for state in network.state_names(v)] for v in range(len(names))]
    yield "network unknown {\n}\n"
    for name, own in zip(names, states, strict=True):
        yield f"variable {name} {{\n  type discrete [ {len(own)} ] {{ {', '.join(own)} }};\n}}\n"
    for name, (parents, table) in zip(names, conditionals, strict=True):
        given = " | " + ", ".join(names[u] for u in parents) if parents else ""
        yield f"probability ( {name}{given} ) {{\n"
        labels = itertools.product(*(states[u] for u in parents))
        for label, row in zip(labels, table.reshape(-1, table.shape[-1]), strict=True):
            start = f"({', '.join(label)})" if parents else "table"
            yield f"  {start} {numbers(row).replace(' ', ', ')};\n"
        yield "}\n"


def _name(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and "//" not in name and name[0] != "=" else quoted(name)

"""UAI and libDAI's .fg. They number their variables, so names travel in a comment."""

import json
import math
import re
from collections.abc import Iterator

import numpy as np

from factorgraph.formats.network import MAX_ARITY, MAX_STATES, Network, numbers
from factorgraph.formats.scanner import FormatError, Words
from factorgraph.tables import MAX_ENTRIES

_NAMES = re.compile(r"(?:^|(?<=\r))# names: (\{[^\r\n]*)", re.MULTILINE)


def read_uai(text: str) -> Network:
    words = Words(text)
    if not words.n_left or words.take(1, "")[0].upper() not in ("MARKOV", "BAYES"):
        raise words.error("a UAI file starts with MARKOV or BAYES")
    n = words.integer("the number of variables")
    sizes = words.integers(n, "the list of sizes", 1)
    _check_states(words, sum(sizes))
    scopes = []
    for f in range(words.integer("the number of factors")):
        what = f"the scope of factor {f}"
        scopes.append(words.integers(words.integer(what, 0, MAX_ARITY), what, 0, n))
        if len(set(scopes[-1])) < len(scopes[-1]):
            raise words.error(f"{what} has a variable twice")
    tables = []
    for f, scope in enumerate(scopes):
        what, shape = f"the table of factor {f}", [sizes[v] for v in scope]
        if (size := words.integer(what)) != math.prod(shape):
            raise words.error(f"{what} has {size} entries, but its scope has {math.prod(shape)}")
        tables.append(words.numbers(size, what).reshape(shape))
        if not scope and n:  # A constant still counts in Z.
            scope.append(0)
            tables[-1] = np.full(sizes[0], tables[-1])
    words.finish()
    return _named(Network([str(v) for v in range(n)], [*sizes], scopes, tables), text)


def write_uai(network: Network) -> Iterator[str]:
    kind, scopes, tables = "MARKOV", network.scopes, network.tables
    try:
        conditionals = network.conditionals()
        kind, tables = "BAYES", [table for _, table in conditionals]
        scopes = [[*parents, v] for v, (parents, _) in enumerate(conditionals)]
    except ValueError:
        pass
    yield f"{kind}\n{len(network.names)}\n{_line(network.sizes)}{len(scopes)}\n"
    yield from (_line([len(scope), *scope]) for scope in scopes)
    yield from (f"\n{table.size}\n{numbers(table)}\n" for table in tables)
    yield _names_comment(network)  # Last, where other readers have stopped.


def read_evid(text: str, sizes: list[int]) -> dict[int, int]:
    """Read `n variable state ...`, or the same after a sample count of 1."""
    words = Words(text)
    if not words.n_left:
        return {}
    first, *rest = (line.split() for line in words.text.split("\n") if line.strip())
    are_sets = all(row[0] == str(len(row) // 2) and len(row) % 2 for row in rest)
    if len(rest) > 1 and first == [str(len(rest))] and are_sets:
        raise words.error(f"it has {len(rest)} sets of evidence, and one can be used at a time", 0)
    if words.n_left % 2 == 0 and words.integer("the number of samples") != 1:
        raise words.error("expected one set of evidence: a count, and that many pairs of numbers")
    observed: dict[int, int] = {}
    for _ in range(words.integer("the number of observed variables")):
        v = words.integer("an observed variable", 0, len(sizes))
        state = words.integer(f"the state of variable {v}", 0, sizes[v])
        if observed.setdefault(v, state) != state:
            raise words.error(f"variable {v} is observed in two states")
    words.finish()
    return observed


def read_fg(text: str) -> Network:
    words, sizes, scopes, tables, n_entries = Words(text), dict[int, int](), [], [], 0
    for f in range(words.integer("the number of factors")):
        what = f"factor {f}"
        scopes.append(words.integers(words.integer(what, 1, MAX_ARITY), what))
        shape = words.integers(len(scopes[-1]), what, 1)
        if len(set(scopes[-1])) < len(shape):
            raise words.error(f"{what} has a variable twice")
        for label, size in zip(scopes[-1], shape, strict=True):
            if sizes.setdefault(label, size) != size:
                raise words.error(f"variable {label} has {size} states here, {sizes[label]} before")
        if (n_entries := n_entries + math.prod(shape)) > MAX_ENTRIES:
            raise words.error(f"with {what}, the tables pass the limit of {MAX_ENTRIES:,} entries")
        table = np.zeros(math.prod(shape))
        entries = words.numbers(2 * words.integer(what, 0, len(table) + 1), what)
        indices = entries[::2]
        wrong = (indices % 1 != 0) | (indices >= len(table))
        if wrong.any():
            position = words.position - len(entries) + 2 * int(wrong.argmax())
            raise words.error(f"an index of {what} must be whole and below {len(table)}", position)
        table[indices.astype(np.int64)] = entries[1::2]
        tables.append(table.reshape(shape, order="F"))  # The first variable changes fastest.
    words.finish()
    _check_states(words, sum(sizes.values()))
    order = {label: v for v, label in enumerate(sorted(sizes))}
    scopes = [[order[label] for label in scope] for scope in scopes]
    return _named(
        Network([*map(str, order)], [sizes[label] for label in order], scopes, tables), text
    )


def write_fg(network: Network) -> Iterator[str]:
    alone = sorted(set(range(len(network.names))).difference(*network.scopes))
    scopes = network.scopes + [[v] for v in alone]  # The format knows variables only by factors.
    sizes = network.sizes
    tables = network.tables + [np.ones(sizes[v]) for v in alone]
    yield f"{_names_comment(network)}{len(scopes)}\n"
    for scope, table in zip(scopes, tables, strict=True):
        values = table.ravel(order="F")
        indices = np.flatnonzero(values)
        yield f"\n{len(scope)}\n{_line(scope)}{_line(list(table.shape))}{len(indices)}\n"
        yield from (
            f"{k} {x}\n" for k, x in zip(indices, numbers(values[indices]).split(), strict=True)
        )


def _check_states(words: Words, n_states: int) -> None:
    if n_states > MAX_STATES:
        raise words.error(f"the variables have {n_states:,} states; the limit is {MAX_STATES:,}")


def _line(integers: list[int]) -> str:
    return " ".join(map(str, integers)) + "\n"


def _names_comment(network: Network) -> str:
    numbered = network.names == [str(v) for v in range(len(network.names))]
    if numbered and network.states == network.sizes:
        return ""
    return f"# names: {json.dumps(dict(zip(network.names, network.states, strict=True)))}\n"


def _named(network: Network, text: str) -> Network:
    if not (comment := _NAMES.search(text)):
        return network
    try:
        states = json.loads(comment[1])
        named = network._replace(names=[*states], states=[*states.values()])
        if named.sizes == network.sizes:
            return named
    except (ValueError, TypeError, RecursionError):
        pass
    line = len(text[: comment.end()].splitlines())
    raise FormatError(f"line {line}: the comment of names doesn't fit the variables. Remove it.")

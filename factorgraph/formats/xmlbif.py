"""XMLBIF 0.3."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from factorgraph.formats.bayes import Definitions
from factorgraph.formats.network import Network, numbers
from factorgraph.formats.scanner import FormatError, potentials


def read(text: str) -> Network:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        line = error.position[0] + text[: len(text) - len(text.lstrip())].count("\n")
        cause = str(error).partition(": line")[0]
        raise FormatError(f"line {line}: not valid XML ({cause}).") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].upper()
    definitions, place = Definitions({}, {}), ""
    try:
        for k, element in enumerate(root.iter("VARIABLE"), 1):
            place = f"VARIABLE {k}"
            if element.get("TYPE", "nature").lower() not in ("nature", "discrete"):
                raise ValueError("only chance variables can be read")
            definitions.declare(
                _one(element, "NAME"), _texts(element, "OUTCOME") or _texts(element, "VALUE")
            )
        for k, element in enumerate([*root.iter("DEFINITION"), *root.iter("PROBABILITY")], 1):
            place = f"DEFINITION {k}"
            values = potentials(_one(element, "TABLE").split())
            definitions.define(_one(element, "FOR"), _texts(element, "GIVEN"), values)
    except ValueError as error:
        raise FormatError(f"{place}: {error.args[0]}.") from None
    return definitions.network()


def _texts(element: ElementTree.Element, tag: str) -> list[str]:
    return [(child.text or "").strip() for child in element.findall(tag)]


def _one(element: ElementTree.Element, tag: str) -> str:
    if len(texts := _texts(element, tag)) != 1:
        raise ValueError(f"expected one {tag}, and found {len(texts)}")
    return texts[0]


def write(network: Network) -> Iterator[str]:
    conditionals = network.conditionals()
    yield '<?xml version="1.0" encoding="UTF-8"?>\n'
    yield '<BIF VERSION="0.3">\n<NETWORK>\n<NAME>unknown</NAME>\n'
    for v, name in enumerate(network.names):
        outcomes = "".join(_element("OUTCOME", state) for state in network.state_names(v))
        yield f'<VARIABLE TYPE="nature">\n{_element("NAME", name)}{outcomes}</VARIABLE>\n'
    for name, (parents, table) in zip(network.names, conditionals, strict=True):
        given = "".join(_element("GIVEN", network.names[u]) for u in parents)
        yield f"<DEFINITION>\n{_element('FOR', name)}{given}"
        yield f"{_element('TABLE', numbers(table))}</DEFINITION>\n"
    yield "</NETWORK>\n</BIF>\n"


def _element(tag: str, text: str) -> str:
    if text != text.strip() or not text.isprintable():
        raise ValueError(f"the name {text!r} has control characters, or spaces around it.")
    return f"  <{tag}>{escape(text)}</{tag}>\n"

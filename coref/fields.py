"""Checked access to the fields of a JSON record."""

import reprlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from coref.errors import InputError

T = TypeVar("T")
_JSON_NAMES = {
    str: "a string",
    int: "an integer",
    float: "a number",
    list: "a list",
    dict: "an object",
}


class Absent(list[Any]):
    """The empty list that stands for a missing key, as against `[]` in the record."""


def as_object(record: Any) -> dict[str, Any]:
    """Return a copy to take fields from; what is left in it are the keys that we don't know."""
    if not isinstance(record, Mapping):
        raise InputError(f"expected a JSON object, not {reprlib.repr(record)}.")
    return dict(record)


def take(record: dict[str, Any], key: str, *kinds: type) -> Any:
    """Remove and return an optional value, which must be of one of the kinds."""
    value = record.pop(key, None)
    if value is not None and (isinstance(value, bool) or not isinstance(value, kinds)):
        expected = " or ".join(_JSON_NAMES[kind] for kind in kinds)
        raise InputError(f'"{key}" must be {expected}, not {reprlib.repr(value)}.')
    return value


def require(record: dict[str, Any], key: str, *kinds: type) -> Any:
    if record.get(key) is None:
        raise InputError(f'there is no "{key}" among the keys {reprlib.repr([*record])}.')
    return take(record, key, *kinds)


def take_list(record: dict[str, Any], key: str, parse: Callable[[Any], T]) -> list[T]:
    items = take(record, key, list)
    if items is None:
        return Absent()
    parsed = []
    for k, item in enumerate(items):
        try:
            parsed.append(parse(item))
        except InputError as error:
            raise InputError(f"{key}[{k}]: {error}") from None
    return parsed


def present(record: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in record.items() if value is not None}

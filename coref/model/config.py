"""The settings of training, as a TOML file of `name = value` lines."""

import difflib
import json
import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from coref.errors import InputError, located
from coref.formats.files import StrPath, read_text

PARTS = ("encoder", "detector", "topics", "discourse", "joint", "context", "realis", "pronouns")


@dataclass(frozen=True)
class Config:
    encoder: bool = True  # contextual word vectors, if the language has an encoder
    detector: bool = True  # a tagger proposes the candidates, not the list of seen triggers
    topics: bool = False
    discourse: bool = False  # salience prunes the antecedents to the best k
    joint: bool = True  # the factors between tasks
    context: bool = True  # link features beyond the paper's: participants, numbers, syntax
    realis: bool = True
    pronouns: bool = True
    paper_pronouns: bool = False  # Kong and Zhou's SVM alone, with WordNet
    gold_mentions: bool = False  # learn only to link, for use with --given mentions
    pool_links: bool = True  # in decoding, antecedents of one chain add their probabilities
    conflicts: bool = True  # in decoding, mentions that name other places or people stay apart
    k: int = 5
    max_antecedents: int = 20
    false_anaphor: float = 0.1
    false_new: float = 2.0
    wrong_link: float = 1.0
    false_trigger: float = 0.0
    missed_trigger: float = 1.5
    wrong_type: float = 0.0
    false_topic: float = 0.0
    missed_topic: float = 0.0
    wrong_topic: float = 0.0
    l1: float = 0.001
    learning_rate: float = 0.1
    epochs: int = 8
    seed: int = 0

    def __post_init__(self) -> None:
        for field in fields(self):
            value, least = (
                getattr(self, field.name),
                field.name in ("k", "max_antecedents", "epochs"),
            )
            kind = type(field.default)
            if type(value) is not kind and (kind, type(value)) != (float, int):
                wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
                raise InputError(f"{field.name} must be {wanted}, not {value!r}.")
            if not least <= value < math.inf:
                raise InputError(f"{field.name} must be at least {least:d}, not {value}.")

    def updated(self, settings: Mapping[str, Any]) -> Self:
        settings = {name.strip().lower().replace("-", "_"): v for name, v in settings.items()}
        for name in settings.keys() - asdict(self).keys():
            close = difflib.get_close_matches(name, asdict(self), 1)
            hint = f"Did you mean {close[0]}?" if close else f"They are: {', '.join(asdict(self))}."
            raise InputError(f"there is no setting {name!r}. {hint}")
        return replace(self, **settings)

    def without(self, parts: Iterable[str]) -> Self:
        names = [name for part in parts if (name := part.strip().lower())]
        for name in names:
            if name not in PARTS:
                raise InputError(f"There is no part {name!r}. The parts are {', '.join(PARTS)}.")
        return self.updated(dict.fromkeys(names, False))

    def to_toml(self) -> str:
        return "".join(f"{name} = {json.dumps(value)}\n" for name, value in asdict(self).items())


PAPER = Config(
    encoder=False,
    detector=False,
    topics=True,
    discourse=True,
    context=False,
    realis=False,
    paper_pronouns=True,
    pool_links=False,
    conflicts=False,
    k=2,
    false_new=3.0,
    learning_rate=1.0,
    epochs=20,
)


def read_config(path: StrPath) -> Config:
    """Read a file of settings; the name "paper" stands for Lu and Ng's."""
    if str(path) == "paper" and not Path(path).is_file():
        return PAPER
    text = read_text(Path(path))
    with located(path):
        try:
            return Config().updated(tomllib.loads(text))
        except tomllib.TOMLDecodeError as error:
            raise InputError(
                f"not valid TOML, with lines such as `epochs = 10`: {error}."
            ) from None

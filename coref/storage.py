"""A trained model, and its file: JSON that names each part's class and fields, and their arrays."""

import dataclasses
from typing import Any

import numpy as np

from coref.errors import InputError
from coref.model.annotation import Labels
from coref.model.candidates import Lexicon
from coref.model.config import Config
from coref.model.detector import Detector
from coref.model.events import EventModel
from coref.model.mentions import Finder
from coref.model.network import Network
from coref.model.salience import Ranker as SalienceRanker
from coref.model.topic_features import TopicReader
from coref.model.vocabulary import Vocabulary
from coref.pronouns.model import PronounModel
from coref.pronouns.pairs import View
from coref.pronouns.ranker import Ranker as PronounRanker
from coref.pronouns.svm import PairClassifier
from factorloom.archive import StrPath, read_archive, write_archive

_FORMAT, _VERSION = "coref model", 1


@dataclasses.dataclass(frozen=True)
class Model:
    lang: str
    encoder: bool
    events: EventModel | None
    pronouns: PronounModel | None


# These names, and the classes' fields, are the file format. Nothing else can be built from a file.
_PARTS: dict[str, type] = {
    "model": Model,
    "events": EventModel,
    "config": Config,
    "finder": Finder,
    "labels": Labels,
    "lexicon": Lexicon,
    "detector": Detector,
    "network": Network,
    "topics": TopicReader,
    "salience": SalienceRanker,
    "vocabulary": Vocabulary,
    "pronouns": PronounModel,
    "pair classifier": PairClassifier,
    "view": View,
    "pronoun ranker": PronounRanker,
}
_NAMES = {kind: name for name, kind in _PARTS.items()}


def save_model(model: Model, path: StrPath) -> None:
    arrays: dict[str, Any] = {}
    write_archive(path, _FORMAT, _VERSION, _packed(model, arrays), arrays)


def load_model(path: StrPath) -> Model:
    try:
        header, arrays = read_archive(path, _FORMAT, _VERSION)
    except ValueError as error:
        raise InputError(str(error)) from None
    try:
        model = _unpacked(header, arrays)
    except (KeyError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: its parts don't fit together ({error!r}).") from None
    if not isinstance(model, Model):
        raise InputError(f"{path} is damaged: it holds no model.")
    return model


def _packed(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.ndarray):
        with np.errstate(over="ignore"):
            is_short = value.dtype.kind == "f" and (value.astype(np.float16) == value).all()
        arrays[name := str(len(arrays))] = value.astype(np.float16) if is_short else value
        return {"array": name, "type": value.dtype.name}
    if type(value) in _NAMES:
        names = getattr(value, "_fields", None) or [
            field.name for field in dataclasses.fields(value)
        ]
        return {
            "part": _NAMES[type(value)],
            "fields": {n: _packed(getattr(value, n), arrays) for n in names},
        }
    if isinstance(value, dict):
        return {"fields": {key: _packed(item, arrays) for key, item in value.items()}}
    return value


def _unpacked(value: Any, arrays: dict[str, Any]) -> Any:
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]].astype(value["type"])
    fields = {key: _unpacked(item, arrays) for key, item in value["fields"].items()}
    return _PARTS[value["part"]](**fields) if "part" in value else fields

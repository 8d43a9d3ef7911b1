"""SVM-light-TK's data files."""

import gzip
import math
import re
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import webencodings
from numpy.typing import NDArray

from factorloom.archive import StrPath
from treekernels.brackets import nodes

_LINE = re.compile(r"(\S+?)\s*\|BT\|(.*)\|ET\|([^#]*)(?:#.*)?", re.IGNORECASE)
_MAX_FEATURE = 2**26


def read_svmlight_tk(path: StrPath, encoding: str = "utf-8") -> tuple[list[Any], NDArray[Any]]:
    """Return the items and labels of lines such as `1 |BT| (S ...) |ET| 3:0.5 7:1 |EV|`.

    The items are trees or, if any line has features, pairs of a tree and a dict of them.
    """
    try:
        data = Path(path).read_bytes()
        data = gzip.decompress(data) if Path(path).suffix.lower() == ".gz" else data
        text = webencodings.decode(data, encoding, errors="strict")[0]
    except (UnicodeError, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not {encoding} text ({error}).") from None
    labels, pairs = [], []
    for number, line in enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), 1):
        if line and not line.startswith("#"):
            try:
                label, tree, features = _parsed(line)
            except ValueError as error:
                raise ValueError(f"{path}, line {number}: {error}") from None
            labels.append(label)
            pairs.append((tree, features))
    items = pairs if any(features for _, features in pairs) else [tree for tree, _ in pairs]
    return items, np.array(labels, int if all(label.is_integer() for label in labels) else float)


def _parsed(line: str) -> tuple[float, str, dict[int, float]]:
    if not (match := _LINE.fullmatch(line)):
        raise ValueError("expected a label, then a tree between |BT| and |ET|.")
    if "|BT|" in match[2].upper() or "|BV|" in match[3].upper():
        raise ValueError("there are several trees or vectors, and one of each can be read.")
    nodes(tree := match[2].strip())
    features = {}
    for word in match[3].upper().replace("|EV|", " ").split():
        index, _, value = word.partition(":")
        if index in ("QID", "COST"):
            continue
        if not (
            index.isdecimal()
            and int(index) < _MAX_FEATURE
            and value
            and math.isfinite(float(value))
        ):
            raise ValueError(f"expected a feature such as 3:0.5, not {word[:20]!r}.")
        features[int(index)] = float(value)
    return float(match[1]), tree, features

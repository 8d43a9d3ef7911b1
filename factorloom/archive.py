"""Files that are written whole or not at all, and the container that saved models use."""

import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

StrPath = str | os.PathLike[str]
_HEADER = "header.json"


@contextmanager
def atomic_output(path: StrPath) -> Iterator[IO[bytes]]:
    """Yield a binary file that replaces `path` only if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        with Path(path).open("wb") as stream:  # A device or a pipe can't be replaced.
            yield stream
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_archive(
    path: StrPath, kind: str, version: int, header: Any, arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Write a zip of one JSON header and named .npy arrays; equal content gives equal bytes."""
    envelope = {"format": kind, "version": version, "arrays": list(arrays), "header": header}
    with atomic_output(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member(_HEADER), json.dumps(envelope, default=np.generic.item))
        for k, array in enumerate(arrays.values()):
            with archive.open(_member(f"{k}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(path: StrPath, kind: str, version: int) -> tuple[Any, dict[str, NDArray[Any]]]:
    """Return the header and arrays; raise ValueError on a damaged, foreign or newer file."""
    arrays = {}
    with Path(path).open("rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            envelope = json.loads(archive.read(_HEADER))
            found, header = envelope["format"], envelope["header"]
            newer = envelope["version"] > version
            if found == kind and not newer:
                for k, name in enumerate(envelope["arrays"]):
                    with archive.open(f"{k}.npy") as member:
                        arrays[name] = np.lib.format.read_array(member, allow_pickle=False)
        except _DAMAGE as error:
            raise ValueError(f"{path} is damaged or is not a {kind} file ({error}).") from None
    if found != kind:
        raise ValueError(f"{path} is a {found} file, not a {kind} file.")
    if newer:
        raise ValueError(
            f"{path} has format version {envelope['version']}, but this Factorloom reads up to "
            f"{version}. Upgrade Factorloom to open it."
        )
    return header, arrays


_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)


def _member(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)  # Its default date is fixed, so rebuilds are byte-identical.
    info.compress_type = zipfile.ZIP_DEFLATED
    return info

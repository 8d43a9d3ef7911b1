"""Pretrained parts that aren't on PyPI, fetched into the user's cache on first use."""

import asyncio
import os
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from coref.errors import InputError

_PIPELINE_VERSION = "3.8.0"


def cache_folder() -> Path:
    """Return where pipelines and analysed corpora are kept; FACTORLOOM_CACHE moves it."""
    return Path(os.environ.get("FACTORLOOM_CACHE") or platformdirs.user_cache_path("factorloom"))


def pipeline_location(name: str) -> str | Path:
    """Return what `spacy.load` takes: the installed package's name, or else a fetched folder."""
    if find_spec(name) is not None:
        return name
    folder = cache_folder() / "pipelines" / f"{name}-{_PIPELINE_VERSION}"
    if not folder.is_dir():
        _announce(f"Fetching the spaCy pipeline {name} from conda-forge into {folder.parent}")
        try:
            _install(name, folder)
        except Exception as error:  # Rattler's errors share no base class.
            raise InputError(
                f"Could not fetch the spaCy pipeline {name} from conda-forge ({error}). "
                f"Check the network, or install it: python -m spacy download {name}"
            ) from None
    return folder


def hub_file(repository: str, name: str, revision: str) -> str:
    """Return the path of a file from the Hugging Face Hub; a cached one needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, name, revision=revision)
    if isinstance(cached, str):
        return cached
    _announce(f"Fetching {name} of the encoder {repository} from huggingface.co")
    try:
        return hf_hub_download(repository, name, revision=revision)
    except Exception as error:  # The Hub's client raises its HTTP library's errors too.
        raise InputError(
            f"Could not fetch the encoder {repository} ({str(error).splitlines()[0]}). Check the "
            f"network, or fill the Hugging Face cache: hf download {repository} {name} "
            f"--revision {revision}"
        ) from None


def _install(name: str, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    # The folder appears by one rename, so no reader ever sees a part of it.
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".fetch-") as draft:
        _download(name, Path(draft))
        try:
            (Path(draft) / "package" / "site-packages" / name / folder.name).rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise a concurrent fetch finished first.
                raise


def _download(name: str, draft: Path) -> None:
    from concurrent.futures import ThreadPoolExecutor

    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    async def download() -> None:
        spec = f"spacy-model-{name} =={_PIPELINE_VERSION}"
        gateway = Gateway(cache_dir=draft / "index")
        found = await gateway.query(["conda-forge"], ["noarch"], [spec], recursive=False)
        records = [record for records in found for record in records]
        if not records:
            raise LookupError(f"it has no {spec}")
        record = max(records, key=lambda record: record.build_number)
        await download_and_extract(Client(), record.url, draft / "package", record.sha256)

    # In a thread of its own, because a notebook's thread already runs an event loop.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: asyncio.run(download())).result()


def _announce(message: str) -> None:
    print(f"{message} ...", file=sys.stderr)

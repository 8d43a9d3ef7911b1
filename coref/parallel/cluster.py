"""Batches on a Dask cluster. Its machines need Factorloom, but no files of ours."""

import logging
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from coref.errors import InputError
from coref.parallel.job import Job, Outcome
from coref.parallel.pools import Batch, WorkerLost

logger = logging.getLogger(__name__)


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        self.job, self.address = job, address
        try:
            with warnings.catch_warnings(action="ignore"):  # Its table of library versions.
                self.client = Client(address, timeout="10s", set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address} ({error}).") from None
        self.plugin = f"coref-{self.client.id}"
        try:
            content = job.model_file.read_bytes() if job.model_file else None
            self.client.register_plugin(_ModelFile(job.stamp, content), name=self.plugin)
        except ImportError as error:
            self.client.close()
            raise InputError(
                f"Install Factorloom on every machine of {address}: {error}."
            ) from None
        if not self.client.nthreads():
            logger.warning("%s has no workers yet. Waiting for one.", address)

    def capacity(self) -> int:
        return 3 * max(len(self.client.nthreads()), 1)

    def submit(self, batch: Batch) -> Callable[[], list[Outcome]]:
        future = self.client.submit(_run, self.job, _Opaque(batch), pure=False)

        def wait() -> list[Outcome]:
            try:
                answer = future.result()
            except KilledWorker:
                raise WorkerLost from None
            except CancelledError:
                raise InputError(f"Lost the Dask scheduler at {self.address}.") from None
            if isinstance(answer, Exception):
                raise answer
            return answer

        return wait

    def close(self) -> None:
        if self.client.status == "running":
            self.client.unregister_worker_plugin(self.plugin)
        self.client.close()


class _Opaque:
    """Keeps Dask from searching the documents for futures, and from rebuilding them."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch


class _ModelFile(WorkerPlugin):
    """Puts the user's model on each worker, also on those that join or restart later."""

    def __init__(self, stamp: str, content: bytes | None) -> None:
        self.stamp, self.content = stamp, content

    def setup(self, worker: Any) -> None:
        path = Path(worker.local_directory, self.stamp)
        if self.content is not None and not path.exists():
            path.write_bytes(self.content)


def _run(job: Job, parcel: _Opaque) -> list[Outcome] | InputError:
    here = job
    if job.model_file:
        here = replace(job, model=str(Path(get_worker().local_directory, job.stamp)))
    try:
        return here(parcel.batch)
    except InputError as error:  # If raised, Dask would log it with the documents.
        return InputError(str(error).replace(str(here.model), str(job.model)))

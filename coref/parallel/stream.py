"""Documents through a pool and out again in order, with a bounded number under way."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from coref.document import Document
from coref.errors import InputError, OnError, reporting
from coref.parallel.job import Job, Outcome
from coref.parallel.journal import Journal
from coref.parallel.pools import Batch, Pool, Processes, ThisProcess, WorkerLost

BATCH_DOCUMENTS = 32
BATCH_CHARACTERS = 40_000  # about a second's work: what a kill can cost, and a last batch delay


class _Pending(NamedTuple):
    recalled: list[Document | None]  # one for each document of the batch
    submitted: Batch  # those that the journal doesn't have
    wait: Callable[[], list[Outcome]]


def resolve_all(
    documents: Iterable[Document],
    job: Job | None = None,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    journal: Journal | None = None,
    on_error: OnError = None,
) -> Generator[Document, None, None]:
    """Yield the resolved documents in order, using `workers` processes or a Dask `scheduler`.

    A bad document raises InputError or, given `on_error`, is handed to it and passed over.
    """
    with closing(_open_pool(job or Job(), workers, scheduler)) as pool:
        for outcome in _outcomes(documents, pool, journal):
            with reporting(on_error):
                if isinstance(outcome, InputError):
                    raise outcome
                yield outcome


def _open_pool(job: Job, workers: int, scheduler: str | None) -> Pool:
    if scheduler is None:
        return ThisProcess(job) if workers == 1 else Processes(job, workers)
    try:
        from coref.parallel.cluster import Cluster
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
    return Cluster(job, scheduler)


def _outcomes(
    documents: Iterable[Document], pool: Pool, journal: Journal | None
) -> Iterator[Outcome]:
    window: deque[_Pending] = deque()
    for batch in _batches(documents):
        recalled = [journal.recall(document) if journal else None for document in batch]
        rest = [document for document, old in zip(batch, recalled, strict=True) if old is None]
        window.append(_Pending(recalled, rest, pool.submit(rest) if rest else list))
        while len(window) >= pool.capacity():
            yield from _finish(window.popleft(), pool, journal)
    while window:
        yield from _finish(window.popleft(), pool, journal)


def _batches(documents: Iterable[Document]) -> Iterator[Batch]:
    batch, size = [], 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) == BATCH_DOCUMENTS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _finish(pending: _Pending, pool: Pool, journal: Journal | None) -> list[Outcome]:
    try:
        outcomes = pending.wait()
    except WorkerLost:
        outcomes = [_retry_alone(document, pool) for document in pending.submitted]
    if journal:
        pairs = zip(pending.submitted, outcomes, strict=True)
        journal.record([(old, new) for old, new in pairs if isinstance(new, Document)])
    fresh = iter(outcomes)
    return [next(fresh) if old is None else old for old in pending.recalled]


def _retry_alone(document: Document, pool: Pool) -> Outcome:
    """Tell a worker that was killed by chance from a document that kills every worker."""
    for _ in range(3):
        try:
            return pool.submit([document])()[0]
        except WorkerLost:
            continue
    return InputError(f"{document.place}: every worker that took it died. Is there enough memory?")

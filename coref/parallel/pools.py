"""Where batches run: in this process, or in worker processes on this machine."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import LifoQueue
from typing import Any, Protocol

from coref.document import Document
from coref.parallel.job import Outcome

Batch = list[Document]
Work = Callable[[Batch], list[Outcome]]
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "RAYON")


class WorkerLost(Exception):
    """The process that had a batch ended without an answer."""


class Pool(Protocol):
    def capacity(self) -> int:
        """Return how many batches to have under way so that no worker waits."""

    def submit(self, batch: Batch) -> Callable[[], list[Outcome]]:
        """Start a batch. The function returned waits for its outcomes, or raises WorkerLost."""

    def close(self) -> None: ...


class ThisProcess:
    def __init__(self, work: Work) -> None:
        self.work = work

    def capacity(self) -> int:
        return 1

    def submit(self, batch: Batch) -> Callable[[], list[Outcome]]:
        return lambda: self.work(batch)

    def close(self) -> None:
        pass


class Processes:
    """Workers with a pipe each, so that one's death touches no other, and is seen at once.

    ProcessPoolExecutor fails every batch when one worker dies, can hang if that worker was
    writing, and leaves its workers running when the parent is killed.
    """

    def __init__(self, work: Work, n: int) -> None:
        self.workers = [_Worker(work) for _ in range(n)]
        self.idle: LifoQueue[_Worker] = LifoQueue()  # A small job then starts few of them.
        for worker in self.workers:
            self.idle.put(worker)
        self.threads = ThreadPoolExecutor(n)

    def capacity(self) -> int:
        return 3 * len(self.workers)

    def submit(self, batch: Batch) -> Callable[[], list[Outcome]]:
        future: Future[list[Outcome]] = self.threads.submit(self._run, batch)
        return future.result

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        for worker in self.workers:
            worker.retire()
        self.threads.shutdown()
        for worker in self.workers:
            worker.stop()

    def _run(self, batch: Batch) -> list[Outcome]:
        worker = self.idle.get()
        try:
            return worker.run(batch)
        finally:
            self.idle.put(worker)


class _Worker:
    """A process that is started when it is needed, and again after it has died."""

    def __init__(self, work: Work) -> None:
        self.work = work
        self.process: Any = None
        self.retired = False

    def run(self, batch: Batch) -> list[Outcome]:
        self.process = self.process or _start()
        try:
            if self.retired:
                raise EOFError
            pickle.dump((self.work, batch), self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            raise WorkerLost from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def retire(self) -> None:
        """Cut short, from another thread, whatever `run` is waiting for."""
        self.retired = True
        if process := self.process:
            process.kill()

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            process.kill()
            process.wait()
            process.stdout.close()
            with suppress(BrokenPipeError):
                process.stdin.close()


def _start() -> "subprocess.Popen[bytes]":
    environment = {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "coref.parallel.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | environment | {"PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0 if os.name == "posix" else None,  # Ctrl-C is for the parent to handle.
    )

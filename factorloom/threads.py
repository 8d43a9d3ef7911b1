"""Threads for kernels that release the GIL. A pool lasts one job, so forking is always safe."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

Map = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def serial_map(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    return [function(item) for item in items]


@contextmanager
def thread_map(threads: int | None) -> Iterator[Map]:
    """Yield a `map` that runs on so many threads, the caller's included; None means every core."""
    n_helpers = (threads or available_cores()) - 1
    if n_helpers == 0:
        yield serial_map
        return

    def run(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        if len(items) < 2:
            return serial_map(function, items)
        results: list[Any] = [None] * len(items)
        pending = iter(range(len(items)))

        def drain() -> None:
            try:
                for k in pending:
                    results[k] = function(items[k])
            finally:
                for _ in pending:  # After an error or Ctrl-C, leave the others nothing to start.
                    pass

        helpers = [pool.submit(drain) for _ in range(min(n_helpers, len(items) - 1))]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results

    with ThreadPoolExecutor(n_helpers) as pool:
        yield run

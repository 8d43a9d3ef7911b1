"""Speed and memory of `coref resolve`: against its analysis alone, in parallel, and at scale."""

import itertools
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import coref
from benchmarks.harness import ROOT, best_time, print_table, reference_data
from coref.analysis import Analyser

RESOLVE = [sys.executable, "-m", "coref", "resolve", "--format", "jsonl"]
ANALYSE = """
import json, sys
from coref.analysis import Analyser
analyser = Analyser("en")
analyser.load()
for path in sys.argv[1:]:
    for line in open(path):
        analyser(json.loads(line)["text"])
"""


def measure(*command):
    """Return a command's wall time in seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


@contextmanager
def cluster(n_workers):
    """Start a scheduler and its workers on loopback, and yield its address."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", str(port)],
        *[["worker", address, "--nthreads", "1", "--no-nanny"]] * n_workers,
    ]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([*dask, *c, *local], stderr=subprocess.DEVNULL, env=environment)
        for c in commands
    ]
    try:
        with Client(address, timeout=120) as client:
            client.wait_for_workers(n_workers, 120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def row(name, ours, baseline, column=0):
    unit = ("s", "MB")[column]
    return [
        name,
        f"{ours[column]:.1f} {unit}",
        f"{baseline[column]:.1f} {unit}",
        f"{ours[column] / baseline[column]:.2f}",
    ]


def overhead():
    dev, article = reference_data() / "news" / "en" / "dev.jsonl", ROOT / "examples" / "article.txt"
    for name, path, inputs, repeats in (
        ("one article", article, [], 5),
        ("English dev", dev, [dev], 2),
    ):
        runs = [
            (measure(*RESOLVE, path), measure(sys.executable, "-c", ANALYSE, *inputs))
            for _ in range(repeats)
        ]
        yield row(
            f"{name}, against spaCy and the encoder alone", *map(min, zip(*runs, strict=True))
        )
    resolver, analyser = coref.load("en"), Analyser("en")
    documents = list(coref.read_documents(dev))
    whole = best_time(lambda: [*resolver.pipe(documents)], 2)
    analyses = [analyser(document.text) for document in documents]
    pronouns = best_time(lambda: [*map(resolver.model.pronouns, analyses)], 1)
    yield row("pronouns on dev, against the whole resolver", [pronouns], [whole])


def scale(folder):
    texts = [d.text for d in coref.read_documents(reference_data() / "news" / "en" / "train.jsonl")]

    def write(name, own):
        (folder / name).write_text("".join(json.dumps({"text": text}) + "\n" for text in own))
        return folder / name

    few, many = (
        write(f"{n}.jsonl", itertools.islice(itertools.cycle(texts), n)) for n in (200, 2000)
    )
    one_core = ["taskset", "-c", "0", *RESOLVE]
    serial, parallel = measure(*one_core, many), measure(*RESOLVE, many, "--workers", 2)
    yield row("2,000 documents on one core, against two workers", serial, parallel)
    with cluster(2) as (address, _):
        yield row(
            "Dask, against two workers", measure(*RESOLVE, many, "--scheduler", address), parallel
        )
    yield row("2,000 documents, against 200", serial, measure(*one_core, few), 1)
    book = "\n\n".join(texts[:30])
    short, long = (
        measure(*RESOLVE, write(f"book{n}.jsonl", ["\n\n".join([book] * n)])) for n in (1, 10)
    )
    for column in (0, 1):
        yield row(
            f"one document of {10 * len(book):,} characters, against a tenth", long, short, column
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # Scale first: a child's peak memory counts this process's, which grows in `overhead`.
        rows = [*([] if "--quick" in sys.argv else scale(Path(scratch))), *overhead()]
    print_table(["work", "time or peak", "baseline", "ratio"], rows)

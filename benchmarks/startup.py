"""Importing factorgraph, and a small query from the command line, against importing pgmpy."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.exact import PEERS
from benchmarks.harness import best_time, peer_python, print_table


def wall_time(*command, repeats=5, **environment):
    options = {"check": True, "capture_output": True, "env": os.environ | environment}
    return best_time(lambda: subprocess.run([*map(str, command)], **options), repeats)


def main():
    theirs = wall_time(peer_python("pgmpy", PEERS["pgmpy"]), "-c", "import pgmpy.inference")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "small.uai")
        model.write_text("MARKOV 3 2 2 2 3 2 0 1 2 1 2 2 0 2" + " 4 1 2 3 4" * 3)
        infer = sys.executable, "-m", "factorgraph", "infer", model
        times = {
            "import pgmpy.inference": theirs,
            "import factorgraph": wall_time(sys.executable, "-c", "import factorgraph"),
            "the same, and building a graph": wall_time(
                sys.executable, "-c", "import factorgraph as fg; fg.FactorGraph()"
            ),
            "factorgraph infer, first run": wall_time(*infer, repeats=1, NUMBA_CACHE_DIR=folder),
            "factorgraph infer, second run": wall_time(*infer, NUMBA_CACHE_DIR=folder),
        }
    print_table(
        ["", "s", "of pgmpy's import"],
        [[k, f"{t:.2f}", f"{t / theirs:.2f}"] for k, t in times.items()],
    )
    return {}


if __name__ == "__main__":
    main()

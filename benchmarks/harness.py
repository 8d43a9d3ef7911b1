"""What every benchmark needs: a clock, a table, the reference data, and a place for each peer."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
ENVIRONMENTS = ROOT / "benchmarks" / ".envs"


def reference_data() -> Path:
    folder = Path(os.environ.get("FACTORLOOM_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        sys.exit(f"{folder} does not exist. Set FACTORLOOM_DATA to the reference data's folder.")
    return folder


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """Return the wall time of one call in seconds, and its result."""
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def best_time(work: Callable[[], Any], repeats: int = 5) -> float:
    """Return the least wall time of several calls: noise only ever adds to it."""
    return min(timed(work)[0] for _ in range(repeats))


def peak_memory() -> int:
    """Return this process's peak in bytes. getrusage would count its parent's too."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def peer_python(name: str, *installs: Sequence[str]) -> Path:
    """Return the interpreter of a peer's own environment; each of `installs` is one pip install."""
    folder = ENVIRONMENTS / name
    python, stamp = folder / "bin" / "python", folder / "installed.json"
    if not stamp.exists() or stamp.read_text() != json.dumps(installs):
        print(f"Installing {name} into {folder.relative_to(ROOT)}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        for arguments in installs:
            subprocess.run([*pip, *arguments], check=True)
        stamp.write_text(json.dumps(installs))
    return python


def run_module(
    python: Path | str, module: str, *arguments: object, timeout: float | None = None
) -> Any:
    """Run a module in a process of its own, and return the JSON on its last line of output."""
    command = [python, "-m", module, *map(str, arguments)]
    output = subprocess.run(
        command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True, timeout=timeout
    ).stdout
    return json.loads(output.splitlines()[-1])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
    print()

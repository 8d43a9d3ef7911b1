"""Belief propagation against PGMax, and against the machine's memory bandwidth."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import factorgraph as fg
from benchmarks import workloads
from benchmarks.harness import best_time, peak_memory, peer_python, print_table, run_module, timed

PGMAX = ["jax==0.4.30", "jaxlib==0.4.30", "numpy==1.26.4", "numba"], ["--no-deps", "pgmax==0.6.1"]


def build(workload):
    g = fg.FactorGraph()
    x = g.variables("x", workload.unary.shape[1], shape=len(workload.unary))
    g.add(x, workload.unary)
    if workload.tables is None:
        g.add((x[workload.scope[:, :-1]], x[workload.scope[:, -1]]), fg.Or())
    else:
        g.add([x[column] for column in workload.scope.T], workload.tables)
    return g


def solve(g, n_iter, kind=fg.BP):
    post = g.infer(method=kind(max_iter=n_iter, tol=0, damping=0.5))
    beliefs = post.marginals("x") if kind is fg.BP else np.exp(post.max_marginals("x"))
    return beliefs, post.converged


def pgmax(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "marginals.npy")
        times = run_module(
            peer_python("pgmax", *PGMAX), "benchmarks.peers.pgmax_bp", *arguments, path
        )
        return times, np.load(path)


def bytes_a_round(workload):
    """The least that a round must move: each table and index once, each message in and out."""
    n_states, tables = workload.unary.shape[1], workload.tables
    messages = workload.scope.size * (1 if n_states == 2 else n_states)
    return (
        (0 if tables is None else tables.nbytes)
        + 16 * messages
        + 4 * workload.scope.size
        + 3 * workload.unary.nbytes
    )


def bandwidth(n_bytes):
    """Bytes a second that two threads read from an array of this size."""
    halves, repeats = np.ones((2, n_bytes // 16)), max(4 * 10**8 // n_bytes, 2)
    rows = [np.broadcast_to(half, (repeats, len(half))) for half in halves]
    with ThreadPoolExecutor(2) as pool:
        return n_bytes * repeats / best_time(lambda: [*pool.map(np.max, rows)], 3)


def against_pgmax():
    rows, ratios = [], {}
    for name, make in workloads.WORKLOADS.items():
        workload = make()
        for kind, temperature in ((fg.BP, 1), (fg.MaxProduct, 0)):
            theirs, wanted = pgmax("one_graph", name, temperature)
            g = build(workload)
            found, converged = solve(g, workload.n_iter, kind)
            seconds = best_time(lambda g=g, n=workload.n_iter, kind=kind: solve(g, n, kind), 9)
            moved = bytes_a_round(workload)
            share = moved * workload.n_iter / seconds / bandwidth(moved)
            gap = np.abs(found / found.sum(axis=1, keepdims=True) - wanted).max()
            ratios[f"{name} {kind.__name__}, PGMax"] = ratio = theirs["solve"] / seconds
            times = (f"{1e3 * t:,.1f}" for t in (seconds, theirs["solve"], theirs["compile"]))
            rows.append(
                [
                    name,
                    kind.__name__,
                    *times,
                    f"{ratio:.0f}x",
                    f"{gap:.0e}",
                    converged,
                    f"{share:.0%}",
                ]
            )
    header = [
        "ours, ms",
        "PGMax, ms",
        "its compiling, ms",
        "ratio",
        "largest gap",
        "converged",
        "of bandwidth",
    ]
    print_table(["work", "method", *header], rows)
    return ratios


def small_graphs():
    graphs = workloads.small_graphs(200)
    theirs, wanted = pgmax("small_graphs", len(graphs))

    def run():
        return np.concatenate([solve(build(graph), graph.n_iter)[0] for graph in graphs], axis=None)

    gap, seconds = np.abs(run() - wanted).max(), best_time(run, 3)
    ratio = theirs["solve"] / seconds
    print(
        f"200 small graphs: {seconds:.3f} s against {theirs['solve']:.0f} s, {ratio:.0f}x.",
        f"The largest gap is {gap:.0e}.\n",
    )
    return {"200 small graphs, PGMax": ratio}


def measure_grid(side):
    workload = workloads.ising(side)
    solve(build(workloads.ising(100)), 1)
    build_time, g = timed(lambda: build(workload))
    seconds = best_time(lambda: solve(g, 100), 1 if side > 100 else 9)
    peak = peak_memory()
    return {
        "build": build_time,
        "solve": seconds,
        "peak": peak,
        "each": seconds / workload.scope.size / 100,
    }


def large_grids(sides=(100, 1000, 1800)):
    """On 24 GB, PGMax runs out of memory at 2500, before it runs out of two minutes to build."""
    rows = []
    for side in sides:
        ours = run_module(sys.executable, "benchmarks.bp", side)
        theirs = run_module(
            peer_python("pgmax", *PGMAX), "benchmarks.peers.pgmax_bp", "memory", side
        )
        times = (
            f"{t:.3f}" for t in (ours["build"], ours["solve"], 1e9 * ours["each"], theirs["build"])
        )
        rows.append(
            [f"{side}x{side}", *times, *(f"{run['peak'] / 1e6:,.0f}" for run in (ours, theirs))]
        )
    header = [
        "build, s",
        "100 rounds, s",
        "a message, ns",
        "PGMax's build, s",
        "our peak, MB",
        "PGMax's, MB",
    ]
    print_table(["Ising grid", *header], rows)


def main():
    ratios = against_pgmax() | small_graphs()
    large_grids()
    return ratios


if __name__ == "__main__":
    print(json.dumps(measure_grid(int(sys.argv[1])))) if sys.argv[1:] else main()

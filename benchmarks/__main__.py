"""Print the speed tables and draw their chart, or time the methods on a model file of your own."""

import argparse
import importlib
import warnings
from pathlib import Path

import factorgraph as fg
from benchmarks import exact
from benchmarks.harness import ROOT, best_time, print_table

SUITES = ["bp", "exact", "competition", "tagging", "startup", "labeled_lda", "tree_kernels"]


def own_model(path, evidence_path):
    graph, rows = fg.read(path), []
    evidence = fg.read_evidence(evidence_path, graph) if evidence_path else {}
    truth = None
    for method in (fg.Exact(), fg.BP(), fg.Gibbs()):

        def solve(method=method):
            post = graph.infer(evidence, method)
            return post.converged, [post.marginals(name) for name in graph]

        try:
            with warnings.catch_warnings(action="ignore", category=fg.ConvergenceWarning):
                (converged, found), seconds = solve(), best_time(solve, 2)
        except fg.TooLargeError as error:
            rows.append([type(method).__name__, "", "", error])
            continue
        truth = found if isinstance(method, fg.Exact) else truth
        gap = (
            f"{max(abs(a - b).max() for a, b in zip(found, truth, strict=True)):.1e}"
            if truth
            else ""
        )
        rows.append([type(method).__name__, f"{1e3 * seconds:,.2f}", converged, gap])
    if not evidence:
        for peer in exact.PEERS:
            try:
                seconds = exact.theirs(peer, graph, {})
            except ValueError:  # The peers are timed on Bayesian networks only.
                break
            rows.append([peer, f"{1e3 * seconds:,.2f}" if seconds else "failed", "", ""])
    print_table(["method", "ms", "converged", "largest error"], rows)


def draw_chart(ratios, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.24 * len(ratios) + 0.8), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([*ratios], [ratio - 1 for ratio in ratios.values()], left=1, color="#3b76af")
    axes.bar_label(bars, [f"{ratio:.0f}x" for ratio in ratios.values()], padding=3)
    axes.set(xscale="log", xlim=(1, 2 * max(ratios.values())), xlabel="times faster than the peer")
    axes.set_ylim(len(ratios) - 0.4, -0.6)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("model", nargs="?", type=Path, help="a model file of your own")
    parser.add_argument("--evidence", type=Path, help="for that model")
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--chart", type=Path, default=ROOT / "docs" / "images" / "speed.png")
    arguments = parser.parse_args()
    if arguments.model:
        try:
            return own_model(arguments.model, arguments.evidence)
        except (OSError, ValueError) as error:
            parser.exit(1, f"{error}\n")
    ratios = {}
    for suite in arguments.only:
        print(f"## {suite}\n", flush=True)
        ratios |= importlib.import_module(f"benchmarks.{suite}").main()
    if ratios:
        draw_chart(ratios, arguments.chart)


if __name__ == "__main__":
    main()

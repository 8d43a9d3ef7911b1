"""The UAI 2014 marginal tasks: the default method, and BP and Gibbs where exact doesn't fit."""

import gzip
import warnings
from pathlib import Path

import numpy as np

import factorgraph as fg
from benchmarks.harness import print_table, reference_data, timed

WRONG = ("relational_2", "relational_5")  # Their published answers are known not to be exact.


def side_file(path, extension):
    plain = Path(str(path).removesuffix(".gz") + extension)
    return plain if plain.exists() else Path(f"{plain}.gz")


def marginals(graph, evidence, method):
    with warnings.catch_warnings(action="ignore", category=fg.ConvergenceWarning):
        post = graph.infer(evidence, method)
    return post, [post.marginals(name) for name in graph]


def errors(found, path):
    """Return each variable's largest gap to the reference."""
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    numbers = np.array(text.split()[2:], float)
    wanted = np.split(numbers, np.cumsum([len(own) + 1 for own in found]))
    return np.array(
        [np.abs(own - right[1:]).max() for own, right in zip(found, wanted, strict=False)]
    )


def main():
    folder, rows, exact = reference_data() / "models" / "uai" / "MAR", [], []
    for path in sorted([*folder.glob("*.uai"), *folder.glob("*.uai.gz")]):
        graph, name = fg.read(path), path.name.partition(".uai")[0]
        evidence = fg.read_evidence(side_file(path, ".evid"), graph)
        for method in (None, fg.Gibbs()):
            seconds, (post, found) = timed(lambda g=graph, e=evidence, m=method: marginals(g, e, m))
            gaps = errors(found, side_file(path, ".MAR"))
            if post.exact:
                exact.append((seconds, gaps.max(), name))
                break
            label = "Gibbs" if method else "default: BP"
            rows.append(
                [
                    name,
                    label,
                    f"{seconds:.2f}",
                    f"{gaps.mean():.4f}",
                    f"{gaps.max():.4f}",
                    post.converged,
                ]
            )
    times = [seconds for seconds, _, _ in exact]
    print(f"Exact on {len(exact)}: median {np.median(times):.2f} s, longest {max(times):.1f} s.")
    print(f"Largest error {max(gap for _, gap, n in exact if n not in WRONG):.1e}, but for:")
    print(*(f"{name} {gap:.2f}" for _, gap, name in exact if name in WRONG), "\n")
    print_table(["model", "method", "s", "mean error", "largest", "converged"], rows)
    return {}


if __name__ == "__main__":
    main()

"""From strings to a trained SVM on TREC, against SVM-light-TK's time.

SVM-light-TK is not packaged. Its time is known as a multiple of a scikit-learn workload, which
runs here beside ours.
"""

import statistics

from sklearn.datasets import make_classification
from sklearn.svm import SVC

import treekernels
from benchmarks.harness import best_time, print_table, reference_data, timed

MULTIPLES = {"sst": 65, "pt": 65 * 3.2}


def main():
    folder = reference_data() / "trees"
    train, test = (
        treekernels.read_svmlight_tk(folder / f"NUM_{p}.dat.gz") for p in ("train", "test")
    )
    workload = make_classification(5000, 50, random_state=0)
    unit = statistics.median(timed(lambda: SVC().fit(*workload))[0] for _ in range(7))
    rows, ratios = [], {}
    for kind, multiple in MULTIPLES.items():
        svc = treekernels.TreeSVC(kind)
        seconds = best_time(lambda svc=svc: svc.fit(*train), 3)
        ratios[f"TREC {kind.upper()} SVM, SVM-light-TK"] = ratio = unit * multiple / seconds
        rows.append(
            [kind, f"{seconds:.2f}", f"{unit * multiple:.1f}", f"{ratio:.0f}x", svc.score(*test)]
        )
    print_table(["kernel", "ours, s", "SVM-light-TK, s", "ratio", "test accuracy"], rows)
    return ratios


if __name__ == "__main__":
    main()

"""LabeledLDA on Reuters beside MALLET and tomotopy: the same tokens, priors and 100 sweeps.

MALLET is installed from conda-forge, which needs `micromamba` on the PATH.
"""

import gzip
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.harness import (
    ENVIRONMENTS,
    ROOT,
    best_time,
    peer_python,
    print_table,
    reference_data,
    run_module,
)
from topics import LabeledLDA


def read_stories(split):
    with gzip.open(reference_data() / "topics" / f"{split}.jsonl.gz", "rt") as lines:
        stories = [json.loads(line) for line in lines]
    return [story["text"] for story in stories], [story["labels"] for story in stories]


def write_tokens(path, vectorizer, texts, label_lists):
    analyze, known = vectorizer.build_analyzer(), vectorizer.vocabulary_
    with path.open("w") as file:
        for text, labels in zip(texts, label_lists, strict=True):
            words = [word for word in analyze(text) if word in known]
            print(" ".join(labels), " ".join(words), sep="\t", file=file)


def run_ours(train_counts, labels, test_counts, background):
    lda = LabeledLDA(background=background)
    training = best_time(lambda: lda.fit(train_counts, labels), 3)
    inference = best_time(lambda: lda.predict(test_counts), 3)
    return training, inference, lda.predict(test_counts)


def run_mallet(train, test):
    home = ENVIRONMENTS / "mallet"
    if not home.exists():
        create = ["micromamba", "create", "-qyp", home, "-c", "conda-forge", "mallet=2.0.8"]
        subprocess.run(create, check=True)
    classes = f"{train.parent}:{home}/class:{home}/lib/mallet-deps.jar"
    source = ROOT / "benchmarks" / "peers" / "TimeLabeledLDA.java"
    subprocess.run([home / "bin/javac", "-cp", classes, "-d", train.parent, source], check=True)
    command = [home / "bin/java", "-cp", classes, "cc.mallet.topics.TimeLabeledLDA", train, test]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def run_tomotopy(train, test):
    python = peer_python("tomotopy", ["tomotopy"])
    return run_module(python, "benchmarks.peers.tomotopy_lda", train, test)


PEERS = {"mallet": run_mallet, "tomotopy": run_tomotopy}


def main():
    (texts, labels), (test_texts, test_labels) = read_stories("train"), read_stories("test")
    vectorizer = CountVectorizer(token_pattern="[a-z]{2,}", stop_words="english")
    counts, test_counts = vectorizer.fit_transform(texts), vectorizer.transform(test_texts)
    print(f"{counts.sum():,} training and {test_counts.sum():,} held-out tokens\n")

    rows, ratios = [], {}
    for background in ["background", None]:
        results = {"topics": run_ours(counts, labels, test_counts, background)}
        with tempfile.TemporaryDirectory() as folder:
            train, test = Path(folder, "train.tsv"), Path(folder, "test.tsv")
            shared = [background] if background else []
            write_tokens(train, vectorizer, texts, [row + shared for row in labels])
            write_tokens(test, vectorizer, test_texts, [[]] * len(test_texts))
            results |= {name: PEERS[name](train, test) for name in PEERS}
        for k, step in enumerate(["training", "inference"] if background else []):
            ratios[f"LabeledLDA {step}, MALLET"] = results["mallet"][k] / results["topics"][k]
        for name, (*seconds, predicted) in results.items():
            accuracy = np.mean(
                [top in row for top, row in zip(predicted, test_labels, strict=True)]
            )
            ours = results["topics"]
            times = [f"{time:.2f} s ({time / ours[k]:.1f}x)" for k, time in enumerate(seconds)]
            rows.append([name, "yes" if background else "no", *times, f"{accuracy:.3f}"])
    print_table(["system", "background", "training", "inference", "top-1 accuracy"], rows)
    return ratios


if __name__ == "__main__":
    main()

"""A part-of-speech chain CRF on GUM, against CRFsuite with the same features.

Both sides start from lists of feature names, and end at lists of tags.
"""

import json
import tarfile
import tempfile
from itertools import chain, repeat
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import factorgraph as fg
from benchmarks.harness import (
    best_time,
    peer_python,
    print_table,
    reference_data,
    run_module,
    timed,
)

BATCH = 32  # sentences a step


def features(words, k):
    word, lower = words[k], words[k].lower()
    around = [f"{d}:{words[k + d].lower() if 0 <= k + d < len(words) else ''}" for d in (-1, 1)]
    shape = f"shape:{word.istitle()}{word.isupper()}{word.isdigit()}{'-' in word}"
    return [
        "bias",
        f"w:{lower}",
        f"s2:{lower[-2:]}",
        f"s3:{lower[-3:]}",
        f"p:{lower[:3]}",
        shape,
        *around,
    ]


def read(split, column):
    folder = reference_data() / "pronouns"
    names = {json.loads(line)["id"] + ".conllu" for line in (folder / f"{split}.jsonl").open()}
    sentences = []
    with tarfile.open(folder / "gum.tar.gz") as archive:
        for member in (m for m in archive if Path(m.name).name in names):
            for block in archive.extractfile(member).read().decode().strip().split("\n\n"):
                rows = [row for line in block.split("\n") if (row := line.split("\t"))[0].isdigit()]
                words = [row[1] for row in rows]
                sentences.append(
                    ([features(words, k) for k in range(len(rows))], [row[column] for row in rows])
                )
    return sentences


class Tagger:
    def __init__(self, sentences):
        names = dict.fromkeys(chain.from_iterable(row for rows, _ in sentences for row in rows))
        self.columns = {name: k for k, name in enumerate(names, 1)}  # 0 is for unseen ones
        self.tags = sorted({tag for _, tags in sentences for tag in tags})
        order, examples = np.random.default_rng(0).permutation(len(sentences)), []
        for batch in np.array_split(order, len(order) // BATCH):
            rows, tags = zip(*(sentences[k] for k in batch), strict=True)
            examples.append(fg.Example(self.graph(rows), {"tag": [*chain.from_iterable(tags)]}))
        self.crf = fg.CRF(epochs=5, learning_rate=0.5, l2=1e-3, method=fg.BP()).fit(examples)

    def graph(self, sentences):
        words = [*chain.from_iterable(sentences)]
        columns = np.fromiter(
            map(self.columns.get, chain.from_iterable(words), repeat(0)), np.int32
        )
        bounds = np.cumsum([0, *map(len, words)], dtype=np.int32)
        matrix = csr_array(
            (np.ones(len(columns)), columns, bounds), (len(words), len(self.columns) + 1)
        )
        inner = np.delete(np.arange(len(words)), np.cumsum([*map(len, sentences)]) - 1)
        g, n = fg.FactorGraph(), len(self.tags)
        tag = g.variables("tag", self.tags, shape=len(words))
        g.add(tag, matrix @ fg.Weights("word", (matrix.shape[1], n)))
        g.add((tag[inner], tag[inner + 1]), fg.Weights("pair", (n, n)))
        return g

    def __call__(self, sentences):
        return (
            self.crf.infer(self.graph(sentences), task="map").assignment("tag", names=True).tolist()
        )


def main():
    rows, ratios = [], {}
    for name, column in (("universal", 3), ("Penn", 4)):
        train, dev = read("train", column), read("dev", column)
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "data.json").write_text(json.dumps([train, dev]))
            python = peer_python("crfsuite", ["python-crfsuite==0.9.12"])
            theirs = run_module(python, "benchmarks.peers.crfsuite_tagger", folder)
        sentences, right = [rows for rows, _ in dev], [tag for _, tags in dev for tag in tags]
        Tagger(train[:BATCH])(sentences[:5])  # Compiling is left out.
        seconds, tagger = timed(lambda train=train: Tagger(train))
        accuracy = np.mean(np.array(tagger(sentences)) == right)
        ours = seconds, best_time(lambda t=tagger, s=sentences: t(s)), accuracy
        for side, (training, tagging, accuracy) in (("Factorloom", ours), ("CRFsuite", theirs)):
            rows.append([name, side, f"{training:.1f}", f"{1e3 * tagging:.0f}", f"{accuracy:.2%}"])
        ratios[f"{name} tags, training, CRFsuite"] = theirs[0] / seconds
    print_table(["tags", "", "training, s", "tagging dev, ms", "dev accuracy"], rows)
    return ratios


if __name__ == "__main__":
    main()

"""Train and run CRFsuite with its default L-BFGS; print both times and the dev accuracy."""

import json
import sys
from pathlib import Path

import pycrfsuite

from benchmarks.harness import best_time, timed

if __name__ == "__main__":
    train, dev = json.loads(Path(sys.argv[1], "data.json").read_text())
    model = str(Path(sys.argv[1], "model"))

    def fit():
        trainer = pycrfsuite.Trainer(verbose=False)
        for features, tags in train:
            trainer.append(features, tags)
        trainer.train(model)

    def tag():
        return [tag for features, _ in dev for tag in tagger.tag(features)]

    training, tagger = timed(fit)[0], pycrfsuite.Tagger()
    tagger.open(model)
    right = [tag for _, tags in dev for tag in tags]
    accuracy = sum(map(str.__eq__, tag(), right)) / len(right)
    print(json.dumps([training, best_time(tag), accuracy]))

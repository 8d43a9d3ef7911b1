"""Time tomotopy's LLDAModel on two files of labels and tokens."""

import json
import sys
from pathlib import Path

import tomotopy

from benchmarks.harness import timed


def read(path):
    lines = Path(path).read_text().splitlines()
    return [[field.split() for field in line.split("\t")] for line in lines]


def fit(documents):
    model = tomotopy.LLDAModel(alpha=0.1, eta=0.01, seed=1)
    for labels, words in documents:
        if words:
            model.add_doc(words, labels=labels)
    model.optim_interval = 0
    model.train(100, workers=0)
    return model


def predict(model, documents):
    documents = [model.make_doc(words or ["reuter"]) for _, words in documents]
    proportions, _ = model.infer(documents, 100, workers=0)
    topics = {label: k for k, label in enumerate(model.topic_label_dict) if label != "background"}
    return [max(topics, key=lambda label: row[topics[label]]) for row in proportions]


if __name__ == "__main__":
    train, test = map(read, sys.argv[1:])
    training, model = timed(lambda: fit(train))
    inference, predicted = timed(lambda: predict(model, test))
    print(json.dumps([training, inference, predicted]))

"""Accuracy of the shipped models, and of models trained on corpora that people labelled.

Everything runs on dev unless --test is given. The news is model-labelled.
"""

import argparse
import logging
from collections import Counter
from dataclasses import replace

import numpy as np

import coref
from benchmarks.harness import print_table, reference_data
from coref.analysis import Analyser
from coref.corpora import read_corpus
from coref.model.events import find_mentions
from coref.model.given import Given
from coref.scoring.mentions import exact_matches


def resolved(resolver, documents, given=None):
    analyser = Analyser(resolver.lang, encoder=resolver.model.encoder)
    return [resolver.resolve_analysed(d, analyser.cached(d.text), given) for d in documents]


def summary(name, gold, found):
    scores = coref.score(gold, found)
    metrics = [scores[metric].f for metric in ("muc", "b3", "ceafe", "blanc")]
    return [name, *scores["trigger"], *metrics, scores.avg_f, scores.conll_f]


HEADER = ["", "trigger P", "R", "F", "MUC", "B³", "CEAF-e", "BLANC", "AVG-F", "CoNLL"]


def candidate_recall(resolver, documents):
    model, analyser = resolver.model.events, Analyser(resolver.lang, encoder=resolver.model.encoder)
    hits = []
    for document in documents:
        mentions, _ = find_mentions(
            model.finder, model.config, analyser.cached(document.text), Given()
        )
        spans = {candidate.span for candidate in mentions.candidates}
        hits += [event.span in spans for event in document.events]
    return f"The candidates cover {np.mean(hits):.1%} of the mentions."


def details(gold, found):
    """Print the scores by subtype, realis accuracy, and the calibration of mention scores."""
    wanted, answered, right, outcomes, realis = Counter(), Counter(), Counter(), [], []
    for a, b in zip(gold, found, strict=True):
        matches = {
            match.system: a.events[match.gold] for match in exact_matches(a.events, b.events)
        }
        wanted.update(event.type for event in a.events)
        answered.update(event.type for event in b.events)
        right.update(event.type for event in matches.values())
        realis += [b.events[k].realis == event.realis for k, event in matches.items()]
        outcomes += [(event.score, k in matches) for k, event in enumerate(b.events)]
    rows = [
        [kind, n, f"{200 * right[kind] / (n + answered[kind]):.0f}"]
        for kind, n in wanted.most_common()
    ]
    print_table(["subtype", "mentions", "F"], rows)
    scores, correct = np.array(outcomes).T
    bins = [np.digitize(scores, [0.5, 0.7, 0.9]) == k for k in range(4)]
    rows = [
        [b.sum(), f"{scores[b].mean():.2f}", f"{correct[b].mean():.2f}"] for b in bins if b.any()
    ]
    print_table(["mentions", "mean score", "share right"], rows)
    error = sum(abs((scores - correct)[b].sum()) for b in bins) / len(scores)
    print(f"Expected calibration error {error:.3f}. Realis is right for {np.mean(realis):.1%}.")


def news(part):
    for lang in ("en", "zh"):
        resolver = coref.load(lang)
        gold = list(coref.read_documents(reference_data() / "news" / lang / f"{part}.jsonl"))
        found = resolved(resolver, gold)
        print_table(HEADER, [summary(f"{lang} {part}", gold, found)])
        details(gold, found)
        print(candidate_recall(resolver, gold), "\n")


def pronouns(part):
    folder, resolver = reference_data(), coref.load("en")
    parts = ["dev", "test"] if part == "test" else ["dev"]
    articles = list(coref.read_documents([folder / "news" / "en" / f"{p}.jsonl" for p in parts]))
    gum = coref.read_documents([folder / "pronouns" / f"{p}.jsonl" for p in ["train", *parts]])
    unseen = [
        d for d in gum if not d.extra["licence"].startswith(("CC BY 2", "CC BY 4", "CC BY-SA"))
    ]
    rows = [
        [name, *coref.score(gold, resolved(resolver, gold))["pronoun"]]
        for name, gold in (
            (f"news {' and '.join(parts)}", articles),
            ("GUM, unseen genres", unseen),
        )
    ]
    print_table(["pronouns", "P", "R", "F"], rows)


def casie(part):
    folder = reference_data() / "events"
    options = {"splits": folder / "casie_split.json"}
    splits = {
        p: list(read_corpus(folder / "casie.tar.gz", "casie", split=p, **options))
        for p in {"train", "dev", part}
    }
    resolver = coref.train(splits["train"], splits["dev"], coref.Config(conflicts=False))
    print_table(HEADER, [summary(f"CASIE {part}", splits[part], resolved(resolver, splits[part]))])
    print(candidate_recall(resolver, splits[part]), "\n")


def ecb(part):
    """Types are taken off, so that only the spans are given."""
    path, splits = reference_data() / "events" / "ecbplus.tar.gz", {}
    for name in {"train", "dev", part}:
        documents = read_corpus(path, "ecb", split=name, validated="mentions")
        splits[name] = [
            replace(d, events=[replace(e, type="Event") for e in d.events]) for d in documents
        ]
    config = coref.Config(gold_mentions=True, detector=False, conflicts=False)
    resolver = coref.train(splits["train"], splits["dev"], config)
    print_table(
        HEADER,
        [summary(f"ECB+ {part}", splits[part], resolved(resolver, splits[part], "mentions"))],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=["news", "pronouns", "casie", "ecb"])
    parser.add_argument("--test", action="store_true", help="only to report, with all else frozen")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.only:
        globals()[name]("test" if arguments.test else "dev")

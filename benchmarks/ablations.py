"""Lu and Ng's Tables 2 and 3 on our model-labelled news, for the paper's settings and for ours.

Scores are means over three seeds. Intervals are 95%, from resampling the documents; that of a
difference resamples both systems together.
"""

import argparse
import logging
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

import coref
from benchmarks.harness import print_table, reference_data
from coref.model.config import PAPER, Config
from coref.model.events import find_mentions
from coref.model.given import Given
from coref.model.training import fit, prepare
from coref.scoring import Scores, score_documents
from coref.scoring.metrics import Counts
from coref.training import analysed, analyser_for

SEEDS = range(3)
VARIANTS = {
    "full": [],
    "without topics": ["topics"],
    "without discourse": ["discourse"],
    "without both": ["topics", "discourse"],
    "without joint factors": ["joint"],
    "without all three": ["topics", "discourse", "joint"],
}
SETTINGS = {"paper": PAPER, "default": Config(topics=True, discourse=True, conflicts=False)}


def one_seed(lang, config, part):
    logging.disable(logging.WARNING)
    folder = reference_data() / "news" / lang
    splits = [
        list(coref.read_documents(folder / f"{name}.jsonl")) for name in ("train", "dev", part)
    ]
    train, dev, held_out = (analysed(split, analyser_for(split, config, lang)) for split in splits)
    prepared, scores = prepare(train, config), {}
    for name, parts in VARIANTS.items():
        model = fit(prepared, config.without(parts), dev)
        scores[name] = score_documents(
            splits[2], [replace(d, events=model(a)) for d, a in held_out]
        )
    finder = replace(prepared.finder, ranker=None)
    found = [find_mentions(finder, config, analysis, Given())[0] for _, analysis in held_out]
    ranked = [prepared.finder.ranker(m.analysis, m.candidates, m.antecedents) for m in found]
    return scores, [
        pruning(splits[0], prepared.mentions, prepared.rankings, config.k),
        pruning(splits[2], found, ranked, config.k),
    ]


def pruning(documents, all_mentions, rankings, k):
    counts = np.zeros(7, int)
    for document, mentions, ranking in zip(documents, all_mentions, rankings, strict=True):
        chain_of = {
            e.span: (n, position)
            for n, chain in enumerate(document.chains)
            for position, e in enumerate(chain)
        }
        places = [chain_of.get(candidate.span, (None, 0)) for candidate in mentions.candidates]
        for (chain, position), choices in zip(places, ranking, strict=True):
            options = choices, choices[:k], sorted(choices)[-k:]
            covered = [position > 0 and any(places[i][0] == chain for i in own) for own in options]
            counts += [1, len(choices), len(choices[:k]), position > 0, *covered]
    return counts


def replicates(runs, weights):
    """Return trigger F and AVG-F for each row of document weights, as a mean over the runs."""
    values = []
    for run in runs:
        totals = {
            name: weights @ np.array([s.counts[name] for s in run])
            for name in run[0].counts
            if name != "pronoun"
        }
        sums = [
            Scores({name: Counts(*rows[r]) for name, rows in totals.items()})
            for r in range(len(weights))
        ]
        values.append([(scores.trigger_f, scores.avg_f) for scores in sums])
    return np.mean(values, axis=0)


def report(results, part):
    n = len(results[0][0]["full"])
    weights = np.vstack([np.ones(n), np.random.default_rng(0).multinomial(n, np.ones(n) / n, 1000)])
    values = {
        name: replicates([scores[name] for scores, _ in results], weights) for name in VARIANTS
    }
    rows = []
    for name, own in values.items():
        totals = [sum(scores[name], Scores({})) for scores, _ in results]
        metrics = [
            np.mean([total[metric].f for total in totals])
            for metric in ("muc", "b3", "ceafe", "blanc")
        ]
        shown = own if name == "full" else own - values["full"]
        spans = [
            "{:.1f} to {:.1f}".format(*np.percentile(column[1:], [2.5, 97.5])) for column in shown.T
        ]
        rows.append(
            [
                name,
                *(f"{x:.1f}" for x in (*metrics, own[0, 1])),
                spans[1],
                f"{own[0, 0]:.1f}",
                spans[0],
            ]
        )
    print_table(
        ["", "MUC", "B³", "CEAF-e", "BLANC", "AVG-F", "interval", "trigger F", "interval"], rows
    )
    header = [
        "candidates",
        "antecedents",
        "after pruning",
        "anaphoric",
        "with a right one",
        "after pruning",
        "among the k nearest",
    ]
    print_table(
        ["", *header],
        [[name, *counts] for name, counts in zip(("train", part), results[0][1], strict=True)],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=[*SETTINGS])
    parser.add_argument("--lang", nargs="+", default=["en", "zh"])
    parser.add_argument("--part", choices=["dev", "test"], default="dev")
    parser.add_argument("--workers", type=int, default=-1)
    arguments = parser.parse_args()
    for name in arguments.settings:
        for lang in arguments.lang:
            print(f"{lang}, {name} settings. Below the first row, intervals are of the change.\n")
            jobs = (
                delayed(one_seed)(lang, replace(SETTINGS[name], seed=seed), arguments.part)
                for seed in SEEDS
            )
            report(Parallel(arguments.workers)(jobs), arguments.part)

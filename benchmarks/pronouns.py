"""Kong and Zhou's tables on GUM, ten-fold by document, and the default resolver beside them.

The folds cover GUM's train and dev documents. In the paper's tables a fold's threshold is the
best one for the other nine folds' held-out scores.
"""

import functools
import itertools
import logging
from dataclasses import replace

import numpy as np

import coref
import treekernels
from benchmarks import gum
from benchmarks.harness import print_table, reference_data
from coref.analysis import Analyser
from coref.pronouns.lessons import best_of, best_threshold, make_lesson
from coref.pronouns.model import train_pronouns
from coref.pronouns.pairs import Pairs, View
from coref.pronouns.svm import fit_classifier, make_items, scaled

N_FOLDS = 10
COMPOSITE, LOCAL = View(roles=()), View(chains=False)


@functools.cache
def corpus():
    folder, analyser = reference_data() / "pronouns", Analyser("en")
    documents = list(coref.read_documents([folder / "train.jsonl", folder / "dev.jsonl"]))
    return documents, [make_lesson(d, analyser.cached(d.text)) for d in documents]


def splits(n):
    for fold in range(N_FOLDS):
        yield [d for d in range(n) if d % N_FOLDS != fold], range(fold, n, N_FOLDS)


def count(lesson, scores, threshold, choices=None):
    """Return the numbers of right answers, of answers, and of event pronouns."""
    choices = choices or [best_of(row) for row in scores]
    rows = zip(scores, lesson.right, choices, strict=True)
    answers = [right[choice] for row, right, choice in rows if row.max() > threshold]
    return sum(answers), len(answers), lesson.n_event_pronouns


def prf(counts):
    right, answered, wanted = np.sum(counts, axis=-2).T
    return 100 * right / answered, 100 * right / wanted, 200 * right / (answered + wanted)


def run_svm(lessons, view, twin=False):
    items = [make_items(lesson.pairs, lesson.questions, view) for lesson in lessons]
    scores, choices, counts = {}, {}, {}
    for train, test in splits(len(lessons)):
        known = [lessons[d] for d in train], [items[d] for d in train]
        classifier = fit_classifier(*known, view)
        scores |= {d: classifier(items[d]) for d in test}
        if twin:
            judge = fit_twins(*known, classifier)
            choices |= {d: [judge(own) for own in items[d]] for d in test}
    for train, test in splits(len(lessons)):
        threshold = best_threshold([lessons[d] for d in train], [scores[d] for d in train])
        counts |= {d: count(lessons[d], scores[d], threshold, choices.get(d)) for d in test}
    return np.array([counts[d] for d in range(len(lessons))])


def fit_twins(lessons, items, classifier):
    """The twin-candidate model (Yang, Su and Tan 2006): which of two candidates is right?"""

    def twins(own, pairs):
        own = scaled(own, classifier.scale, classifier.view)
        return [
            (f"(TWIN (FAR {own[i][0]}) (NEAR {own[j][0]}))", [*own[i][1], *own[j][1]])
            for i, j in pairs
        ]

    examples, labels = [], []
    for lesson, all_items in zip(lessons, items, strict=True):
        for right, own in zip(lesson.right, all_items, strict=True):
            pairs = [
                (i, j)
                for i, j in itertools.combinations(range(len(own)), 2)
                if right[i] != right[j]
            ]
            examples += twins(own, pairs)
            labels += [right[j] for _, j in pairs]
    svc = treekernels.TreeSVC().fit(examples, labels)

    def judge(own):
        pairs = np.array([*itertools.combinations(range(len(own)), 2)], int).reshape(-1, 2)
        winners = np.where(svc.predict(twins(own, pairs)), pairs[:, 1], pairs[:, 0])
        return best_of(np.bincount(winners, minlength=len(own)))

    return judge


def run_default(lessons):
    counts = {}
    for train, test in splits(len(lessons)):
        model = train_pronouns([lessons[d] for d in train], paper=False)
        counts |= {
            d: count(lessons[d], model.scores(*lessons[d][:2]), model.threshold) for d in test
        }
    return np.array([counts[d] for d in range(len(lessons))])


def p_value(a, b):
    """Approximate randomisation over documents, two-sided."""
    swaps = np.random.default_rng(0).random((5000, len(a), 1)) < 0.5
    gaps = prf(np.where(swaps, a, b))[2] - prf(np.where(swaps, b, a))[2]
    return (np.sum(abs(gaps) >= abs(prf(a)[2] - prf(b)[2]) - 1e-12) + 1) / (len(gaps) + 1)


def entity_score(lessons, gold):
    def as_documents(all_chains):
        for d, (lesson, chains) in enumerate(zip(lessons, all_chains, strict=True)):
            events = [coref.Event(k, k + 1, chain=chain) for k, chain in chains.items()]
            yield coref.Document("x" * len(lesson.pairs.analysis.tokens), d, events=events)

    return coref.score(
        as_documents(gold), as_documents(lesson.pairs.entities for lesson in lessons)
    )


def systems(lessons, phrases, entities):
    """Yield each row's name, the row that it is tested against, and its counts by document."""

    def over(all_phrases, all_entities):
        triples = zip(lessons, all_phrases, all_entities, strict=True)
        return [
            lesson._replace(pairs=Pairs(lesson.pairs.analysis, *own)) for lesson, *own in triples
        ]

    def share_of(chains, share):
        return {k: chain for k, chain in chains.items() if chain * 61 % 100 < share}

    ours = [None] * len(lessons)
    yield "flat features", None, run_svm(lessons, replace(COMPOSITE, shape=None))
    yield "competitive tree", "flat features", run_svm(lessons, replace(COMPOSITE, flat=False))
    yield "composite", "competitive tree", run_svm(lessons, COMPOSITE)
    yield "+ A0", "composite", run_svm(lessons, replace(LOCAL, roles=("A0",)))
    yield "+ A1", "+ A0", run_svm(lessons, replace(LOCAL, roles=("A0", "A1")))
    yield "+ other arguments = local", "+ A1", run_svm(lessons, LOCAL)
    yield "local + our chains", "+ other arguments = local", run_svm(lessons, View())
    for share in (25, 50, 75, 100):
        given = over(ours, [share_of(chains, share) for chains in entities])
        yield (
            f"local + {share}% of gold chains",
            "+ other arguments = local",
            run_svm(given, View()),
        )
    yield "composite on GUM's trees", "composite", run_svm(over(phrases, ours), COMPOSITE)
    for shape in ("minimum", "simple", "full"):
        yield f"{shape} expansion", "competitive tree", run_svm(lessons, View(shape, False, ()))
    simple = replace(COMPOSITE, shape="simple")
    yield "simple expansion + flat", "composite", run_svm(lessons, simple)
    yield "+ twin candidates", "simple expansion + flat", run_svm(lessons, simple, twin=True)
    yield "default: composite + ranker", "local + our chains", run_default(lessons)


def main():
    logging.disable(logging.WARNING)
    (documents, lessons), sources = (
        corpus(),
        gum.read_gum(reference_data() / "pronouns" / "gum.tar.gz"),
    )
    phrases, entities = [], []
    for document, lesson in zip(documents, lessons, strict=True):
        (words, trees), analysis = sources[document.id], lesson.pairs.analysis
        tokens = gum.align(words, document.text, analysis)
        phrases.append(gum.gold_phrases(trees, tokens, analysis))
        entities.append(gum.gold_entities(words, tokens, analysis))
    results, rows = {}, []
    for name, rival, counts in systems(lessons, phrases, entities):
        results[name] = counts
        test = [rival, f"{p_value(counts, results[rival]):.3f}"] if rival else ["", ""]
        rows.append([name, *(f"{value:.1f}" for value in prf(counts)), *test])
    print_table(["system", "P", "R", "F", "against", "p"], rows)
    scores = entity_score(lessons, entities)
    print(f"Our entity chains, by head: MUC {scores['muc']}, B-cubed {scores['b3']}")
    reachable = sum(any(right) for lesson in lessons for right in lesson.right)
    print(f"{reachable} of {sum(lesson.n_event_pronouns for lesson in lessons)} are in reach.")


if __name__ == "__main__":
    main()

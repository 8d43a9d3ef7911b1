"""Every feature, through its function and its command, at a small size and at ten times the usual.

Cold is a new process that imports, loads and runs the small job, with kernels already compiled.
Setting up the input is not counted, except in the cold time. A warm run reuses a graph's layout.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import best_time, print_table, reference_data, timed

FEATURES = {}


def feature(name, unit, small, large):
    return lambda prepare: FEATURES.setdefault(name, (prepare, unit, small, large))[0]


def network(n):
    """A Bayesian network in which each variable has the two before it as parents."""
    from factorgraph.formats.network import Network

    rng, scopes = np.random.default_rng(0), [[*range(max(v - 2, 0), v + 1)] for v in range(n)]
    tables = [rng.dirichlet(np.ones(3), (3,) * (len(scope) - 1)) for scope in scopes]
    return Network([f"v{v}" for v in range(n)], [["a", "b", "c"]] * n, scopes, tables).to_graph()


def grid(n):
    from benchmarks import bp, workloads

    return bp.build(workloads.ising(int(n**0.5)))


def inference(n, folder, graph, method, task="mar", **options):
    import factorgraph as fg

    g, solver = graph(n), method and getattr(fg, method)(**options)
    ask = fg.Posterior.assignment if task == "map" else fg.Posterior.marginals
    return lambda: ask(g.infer(method=solver, task=task), next(iter(g)))


for name, graph, large, *rest in [
    ("default method, on a grid", grid, 10**6, None),
    ("MaxProduct and its assignment", grid, 10**5, "MaxProduct", "map"),
    ("Exact", network, 10**4, "Exact"),
    ("Gibbs", network, 10**3, "Gibbs"),
]:
    feature(name, "variables", 100, large)(lambda n, f, g=graph, r=rest: inference(n, f, g, *r))
for schedule in ("sequential", "residual"):
    feature(f"BP, {schedule}", "variables", 100, 10**5)(
        partial(inference, graph=grid, method="BP", schedule=schedule)
    )


@feature("infer_many", "evidence sets", 10, 10**4)
def many(n, folder):
    g = network(30)
    return lambda: [
        post.marginals("v0") for post in g.infer_many([{"v9": k % 3} for k in range(n)])
    ]


@feature("exact samples", "samples", 100, 10**5)
def samples(n, folder):
    return partial(network(30).infer().sample, n)


@feature("CRF.fit", "sentences", 32, 3200)
def crf(n, folder):
    from benchmarks.tagging import Tagger, features

    words = np.random.default_rng(0).zipf(1.3, (n, 20)).astype(str).tolist()
    return partial(
        Tagger, [([features(own, k) for k in range(20)], [w[-1] for w in own]) for own in words]
    )


def model_file(n, folder, extension="bif"):
    import factorgraph as fg

    fg.write(network(n), folder / f"model.{extension}")
    return folder / f"model.{extension}"


for extension in ("uai", "fg", "bif", "xmlbif", "net"):

    @feature(f"read and write .{extension}", "variables", 100, 10**4)
    def files(n, folder, extension=extension):
        import factorgraph as fg

        path = model_file(n, folder, extension)
        return lambda: fg.write(fg.read(path), path)


@feature("to_pgmpy and back", "variables", 10, 10**3)
def pgmpy(n, folder):
    import factorgraph as fg

    g = network(n)
    return lambda: fg.from_pgmpy(fg.to_pgmpy(g))


@feature("LabeledLDA, fit and predict", "documents", 100, 10**5)
def lda(n, folder):
    from scipy.sparse import csr_array

    import topics

    rng = np.random.default_rng(0)
    counts = csr_array((np.ones(50 * n), (np.arange(n).repeat(50), rng.zipf(1.2, 50 * n) % 20000)))
    labels = rng.integers(50, size=(n, 2)).tolist()
    return lambda: topics.LabeledLDA().fit(counts, labels).predict(counts)


@feature("TreeSVC, fit and predict", "trees", 100, 20000)
def svc(n, folder):
    import treekernels

    trees, labels = treekernels.read_svmlight_tk(reference_data() / "trees" / "NUM_train.dat.gz")
    picks = np.random.default_rng(0).integers(len(trees), size=n)
    trees = [trees[k] for k in picks]
    return lambda: treekernels.TreeSVC().fit(trees, labels[picks]).predict(trees)


def records(n, folder, lang="en"):
    lines = (reference_data() / "news" / lang / "train.jsonl").read_text().splitlines()
    chosen = (json.dumps(json.loads(lines[k * 7 % len(lines)]) | {"id": k}) for k in range(n))
    (folder / "records.jsonl").write_text("\n".join(chosen))
    return folder / "records.jsonl"


for lang in ("en", "zh"):

    @feature(f"resolver.pipe, {lang}", "documents", 1, 100)
    def pipe(n, folder, lang=lang):
        import coref

        resolver, documents = coref.load(lang), list(coref.read_documents(records(n, folder, lang)))
        return lambda: list(resolver.pipe(documents))


@feature("spaCy component", "documents", 1, 100)
def component(n, folder):
    import spacy

    import coref
    from coref.analysis.fetch import pipeline_location

    nlp = spacy.load(pipeline_location("en_core_web_md"))
    nlp.add_pipe("event_coref")
    return lambda: list(nlp.pipe(d.text for d in coref.read_documents(records(n, folder))))


def command(*arguments):
    return partial(
        subprocess.run,
        [sys.executable, "-m", *map(str, arguments)],
        check=True,
        capture_output=True,
    )


COMMANDS = {
    "factorgraph infer": ("variables", 100, 10**4, lambda n, f: [model_file(n, f)]),
    "factorgraph convert": ("variables", 100, 10**4, lambda n, f: [model_file(n, f), f / "a.uai"]),
    "factorgraph draw": ("variables", 10, 300, lambda n, f: [model_file(n, f), "-o", f / "a.svg"]),
    "coref resolve": ("documents", 1, 100, lambda n, f: [records(n, f), "-o", f / "a.html"]),
    "coref explain": ("documents", 1, 100, lambda n, f: [records(n, f)]),
    "coref score": ("documents", 10, 6000, lambda n, f: [records(n, f)] * 2),
    "coref convert": (
        "documents",
        10,
        6000,
        lambda n, f: [records(n, f), "--from", "jsonl", "-o", f / "a.conll"],
    ),
    "coref train": ("documents", 10, 100, lambda n, f: [records(n, f), "-o", f / "model"]),
    "coref tune": (
        "documents",
        10,
        100,
        lambda n, f: [records(n, f), "--dev", records(n, f), "--grid", "l1=0.001,0.01"],
    ),
}


def measure(name):
    """Return the seconds taken cold, warm and small, and warm and large."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if name in COMMANDS:
            _, small, large, arguments = COMMANDS[name]
            cold = best_time(command(*name.split(), *arguments(small, folder)), 2)
            return cold, None, timed(command(*name.split(), *arguments(large, folder)))[0]
        prepare, _, small, large = FEATURES[name]
        warm = best_time(prepare(small, folder), 3)
        return (
            timed(command("benchmarks.features", "--cold", name))[0],
            warm,
            timed(prepare(large, folder))[0],
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--cold"]:
        prepare, _, small, _ = FEATURES[sys.argv[2]]
        with tempfile.TemporaryDirectory() as scratch:
            prepare(small, Path(scratch))()
        sys.exit()
    sizes = {name: entry[1:] for name, entry in FEATURES.items()} | {
        n: e[:3] for n, e in COMMANDS.items()
    }
    rows = []
    for name in sys.argv[1:] or sizes:
        unit, small, large = sizes[name]
        times = [
            "" if seconds is None else f"{seconds:.{2 if seconds > 0.1 else 4}f}"
            for seconds in measure(name)
        ]
        rows.append(
            [f"`{name}`" if name in COMMANDS else name, f"{small:,} and {large:,} {unit}", *times]
        )
    print_table(["feature", "sizes", "cold, s", "warm, s", "large, s"], rows)

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import treekernels as tk


def questions(n=90):
    rng = np.random.default_rng(0)
    labels = rng.choice(["who", "when", "where"], n)
    return [
        f"(Q (WH {wh})(VP (V {rng.choice(list('abc'))})(N {rng.choice(list('wxyz'))})))"
        for wh in labels
    ], labels


def test_it_equals_an_svc_on_the_gram_matrix_and_keeps_only_support_trees():
    trees, labels = questions()
    options = {"C": 5.0, "class_weight": {True: 3.0, False: 1.0}}
    ours, matrix = tk.TreeSVC(**options).fit(trees, labels == "who"), tk.gram(trees)
    theirs = SVC(kernel="precomputed", **options).fit(matrix, labels == "who")
    assert_allclose(ours.decision_function(trees), theirs.decision_function(matrix), atol=1e-9)
    assert len(ours.machine_.trees) == len(theirs.support_) < len(trees)


@pytest.mark.parametrize("vector", [None, lambda k: [k % 3, 1.0], lambda k: {k % 7: 1.0}])
def test_a_saved_model_decides_the_same_alone_or_in_a_batch(tmp_path, vector):
    trees, labels = questions()
    items = [(tree, vector(k)) for k, tree in enumerate(trees)] if vector else trees
    svc = tk.TreeSVC("pt", 10, class_weight={"who": 2}).fit(items, labels)
    svc.save(tmp_path / "model")
    loaded = tk.TreeSVC.load(tmp_path / "model")
    assert loaded.get_params() == svc.get_params() and (loaded.predict(items) == labels).all()
    singly = np.vstack([loaded.decision_function([item]) for item in items])
    assert_allclose(singly, svc.decision_function(items), atol=1e-12)


def test_it_works_in_a_search():
    assert (
        GridSearchCV(tk.TreeSVC(), {"kind": ["st", "sst"]}, cv=3).fit(*questions()).best_score_ == 1
    )


def test_too_many_trees_are_refused_before_any_is_parsed():
    with pytest.raises(tk.TooLargeError, match="100,000 trees would take 80 GB"):
        tk.TreeSVC().fit(["("] * 100_000, np.arange(100_000) % 2)


def test_svmlight_files(tmp_path):
    text = "\ufeff#\r\n+1 |BT| (S (A a)) |ET| 2:0.5 7:1 |EV|\r\n\r\n-1\t|BT| (S (B #)) |ET| #b"
    (tmp_path / "a.dat.gz").write_bytes(gzip.compress(text.encode()))
    items, labels = tk.read_svmlight_tk(tmp_path / "a.dat.gz")
    assert items == [("(S (A a))", {2: 0.5, 7: 1}), ("(S (B #))", {})] and labels.tolist() == [
        1,
        -1,
    ]
    for bad in ("1 |BT| (S (A a) |ET|", "1 (S a)", "1 |BT| (S a) |ET| 3:x", "x |BT| (S a) |ET|"):
        (tmp_path / "b.dat").write_text(f"1 |BT| (S a) |ET|\n{bad}")
        with pytest.raises(ValueError, match=r"b\.dat, line 2"):
            tk.read_svmlight_tk(tmp_path / "b.dat")


@pytest.mark.parametrize(("name", "accuracy"), [("NUM", 0.926), ("NUM_bow", 0.958)])
def test_trec_gives_the_accuracy_of_svm_light_tk(data, name, accuracy):
    train, test = (
        tk.read_svmlight_tk(data / "trees" / f"{name}_{part}.dat.gz") for part in ("train", "test")
    )
    assert tk.TreeSVC().fit(*train).score(*test) == pytest.approx(accuracy, abs=0.005)

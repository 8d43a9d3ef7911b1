import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from topics import LabeledLDA

WORDS = ["oil", "price", "wheat"]
COUNTS, LABELS = [[2, 1, 0], [0, 1, 1]], [["crude"], ["grain"]]
MIXED_COUNTS, MIXED_LABELS = [*COUNTS, [1, 2, 1]], [*LABELS, {"crude", "grain"}]


@pytest.mark.parametrize("n_iter", [1, 100])
@pytest.mark.parametrize("seed", [0, 1, None, np.random.RandomState(2)])
def test_one_label_a_document_fixes_the_topics(n_iter, seed):
    lda = LabeledLDA(n_iter=n_iter, random_state=seed).fit(COUNTS, LABELS)
    assert lda.classes_.tolist() == ["crude", "grain"]
    expected = [np.array([2.01, 1.01, 0.01]) / 3.03, np.array([0.01, 1.01, 1.01]) / 2.03]
    np.testing.assert_allclose(lda.components_, expected, rtol=1e-12)
    assert lda.predict([[0, 0, 2]]).tolist() == ["grain"]


def test_unseen_words_are_ignored_and_an_empty_document_gets_the_prior():
    pipeline = make_pipeline(CountVectorizer(), LabeledLDA())
    pipeline.fit(["oil oil price", "wheat price"], LABELS)
    assert pipeline.predict(["zinc wheat"]).tolist() == ["grain"]
    np.testing.assert_allclose(pipeline.transform(["zinc", ""]), 0.5)
    assert pipeline.get_feature_names_out().tolist() == ["crude", "grain"]

    lda = LabeledLDA().fit(np.c_[COUNTS, [0, 0]], LABELS)
    np.testing.assert_array_equal(lda.transform([[0, 0, 1, 9]]), lda.transform([[0, 0, 1, 0]]))
    posterior = lda.posterior([[0, 0, 1, 9]])
    np.testing.assert_allclose(posterior.tokens(0, [3, 0]), posterior.proportions[[0, 0]])
    assert lda.transform(np.zeros((0, 4))).shape == (0, 2)


def test_a_lone_token_follows_bayes_rule():
    lda = LabeledLDA().fit(COUNTS, LABELS)
    likelihood = lda.components_[:, 1]
    tokens = lda.posterior([[0, 1, 0]]).tokens(0, [1])
    np.testing.assert_allclose(tokens, [likelihood / likelihood.sum()])
    assert lda.posterior([[0, 0, 5]], [["crude"]]).tokens(0, [2]).tolist() == [[1, 0]]


def test_background_takes_unlabelled_documents_and_is_never_predicted():
    lda = LabeledLDA(background="any").fit([*COUNTS, [0, 50, 0], [0, 0, 0]], [*LABELS, [], []])
    assert lda.classes_.tolist() == ["crude", "grain", "any"]
    assert lda.posterior_.proportions[2:].tolist() == [[0, 0, 1]] * 2
    assert lda.transform([[0, 9, 0]]).argmax() == 2
    assert lda.predict([[0, 9, 0]])[0] != "any"
    assert LabeledLDA(background="any").fit(COUNTS, [3, 7]).predict([[5, 0, 0]]).tolist() == [3]


def test_with_no_background_an_unlabelled_document_finds_its_topic():
    lda = LabeledLDA().fit([[9, 1, 0], [0, 1, 9], [0, 0, 3]], [*LABELS, []])
    assert lda.posterior_.proportions[2, 1] > 0.9


@pytest.mark.parametrize(
    "labels",
    [[0, 1], [(0,), {1}], np.array([0.0, 1.0]), np.array([[0], [1]]), np.eye(2), sparse.eye(2)],
)
def test_forms_of_labels(labels):
    lda = LabeledLDA().fit(sparse.coo_matrix(COUNTS), labels)
    assert lda.predict(COUNTS).tolist() == [0, 1]
    assert lda.score(COUNTS, labels) == 1


def test_a_document_has_one_answer_whatever_its_batch():
    generator = np.random.default_rng(0)
    counts = generator.poisson(0.5, (600, 100))
    labels = [generator.choice(40, 3) for _ in counts]
    lda = LabeledLDA(n_iter=5, n_jobs=2).fit(counts, labels)
    together = lda.transform(counts)
    np.testing.assert_array_equal(lda.transform(counts[::-1])[::-1], together)
    np.testing.assert_array_equal(lda.transform(counts[[417]]), together[[417]])
    np.testing.assert_allclose(lda.posterior(counts).proportions, together)


def test_one_seed_gives_one_result_in_any_process_and_needs_no_scikit_learn():
    script = (
        "import sys, topics\n"
        f"model = topics.train({MIXED_COUNTS}, {MIXED_LABELS}, random_state=7).model\n"
        "print(model.labels, model.proportions([[1, 1, 0]]).tolist(), 'sklearn' in sys.modules)"
    )
    lda = LabeledLDA(random_state=7).fit(MIXED_COUNTS, MIXED_LABELS)
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output == f"['crude', 'grain'] {lda.transform([[1, 1, 0]]).tolist()} False\n"


def test_save_and_load(tmp_path):
    lda = LabeledLDA(alpha=np.float32(0.5), background="any", random_state=np.int64(7))
    lda.fit(MIXED_COUNTS, MIXED_LABELS, vocabulary=WORDS).save(tmp_path / "lda")
    for copy in [LabeledLDA.load(tmp_path / "lda"), pickle.loads(pickle.dumps(lda))]:
        assert copy.get_params() == lda.get_params()
        assert (copy.top_words(), copy.log_likelihood_) == (lda.top_words(), lda.log_likelihood_)
        np.testing.assert_array_equal(copy.transform(COUNTS), lda.transform(COUNTS))
    (tmp_path / "cut").write_bytes((tmp_path / "lda").read_bytes()[:200])
    with pytest.raises(ValueError, match="cut is damaged"):
        LabeledLDA.load(tmp_path / "cut")


def test_top_words_trace_and_progress(capsys):
    lda = LabeledLDA(n_iter=25, verbose=True).fit(COUNTS, LABELS)
    assert "Sampling topics" in capsys.readouterr().err
    assert list(lda.log_likelihood_) == [1, 10, 20, 25]
    assert lda.top_words(1)["crude"] == [(0, pytest.approx(2.01 / 3.03))]
    top = lda.top_words(2, {"wheat": 2, "oil": 0, "price": 1})
    assert [word for word, _ in top["crude"]] == ["oil", "price"]


def test_grid_search():
    search = GridSearchCV(clone(LabeledLDA(n_iter=4)), {"alpha": [0.1, 1]}, cv=KFold(2))
    assert search.fit(MIXED_COUNTS * 2, MIXED_LABELS * 2).best_score_ == 1


@pytest.mark.parametrize(
    ("settings", "counts", "labels", "message"),
    [
        ({}, [[1, 0.5], [1, 1]], LABELS, r"counts\[0, 1\] is 0.5"),
        ({}, [[1, 1], [-1, 1]], LABELS, r"counts\[1, 0\] is -1"),
        ({}, [[np.nan, 1], [1, 1]], LABELS, r"counts\[0, 0\] is nan"),
        ({}, [[1e12], [1]], LABELS, "the limit is"),
        ({}, ["oil", "wheat"], LABELS, "CountVectorizer"),
        ({}, [[0], [0]], LABELS, "no words"),
        ({}, COUNTS, [["crude"]], "2 documents, but labels for 1"),
        ({}, COUNTS, [[], []], "No document has a label"),
        ({}, COUNTS, [[0.5], [1]], "document 0 is 0.5"),
        ({}, COUNTS, None, "needs labels"),
        ({"alpha": 0}, COUNTS, LABELS, "alpha must be"),
        ({"beta": np.nan}, COUNTS, LABELS, "beta must be"),
        ({"n_iter": 0}, COUNTS, LABELS, "n_iter must be"),
    ],
)
def test_bad_input_names_its_cause(settings, counts, labels, message):
    with pytest.raises(ValueError, match=message):
        LabeledLDA(**settings).fit(counts, labels)


def test_bad_queries_name_their_cause():
    with pytest.raises(NotFittedError, match="not fitted"):
        LabeledLDA().predict([[1, 0, 0]])
    lda = LabeledLDA().fit(COUNTS, LABELS)
    with pytest.raises(ValueError, match="has 2 columns"):
        lda.transform([[1, 0]])
    with pytest.raises(ValueError, match="'zinc', which is not a topic"):
        lda.posterior([[1, 0, 0]], [["zinc"]])


def test_an_indicator_matrix_may_be_nested_lists():
    counts = [[2, 1, 0], [0, 1, 1], [1, 2, 1]]
    assert LabeledLDA().fit(counts, [[1, 0, 0], [0, 1, 0], [0, 0, 1]]).classes_.tolist() == [
        0,
        1,
        2,
    ]
    assert LabeledLDA().fit(counts, [[0], [0, 1], [1]]).classes_.tolist() == [0, 1]

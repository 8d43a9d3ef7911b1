"""Building graphs, bad input, and the inputs on which other tools have gone wrong."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import factorgraph as fg
from factorgraph.testing import Model

NEVER = -np.inf
EQUAL = [[0, NEVER], [NEVER, 0]]
METHODS = pytest.mark.parametrize(
    "method",
    [
        None,
        fg.Exact(),
        fg.BP(),
        fg.BP(schedule="flooding", damping=0.5, tol=1e-12),
        fg.BP(schedule="flooding", damping=0),
    ],
)


def model(sizes, *factors):
    with np.errstate(divide="ignore"):
        return Model(sizes, [(scope, np.log(table)) for scope, table in factors]).graph


def marginals(post, g):
    return np.concatenate([post.marginals(name) for name in g])


@METHODS
def test_evidence_of_zero_probability(method):
    g = model([2, 2, 2], ([0], [0.3, 0.7]), ([0, 1], np.eye(2)), ([1, 2], [[0.9, 0.1], [0.2, 0.8]]))
    with pytest.raises(fg.ImpossibleEvidenceError, match="zero probability"):
        g.infer({"0": 0, "1": 1}, method)
    post = g.infer({"0": 0}, method)
    assert_allclose([*post.marginals("2"), post.log_z], [0.9, 0.1, np.log(0.3)])


@METHODS
def test_disconnected_parts_and_a_variable_in_no_factor(method):
    g = model([2, 2, 2, 3], ([0, 1], [[1, 2], [3, 4]]), ([2], [1, 3]))
    post = g.infer(method=method)
    assert_allclose(marginals(post, g), [0.3, 0.7, 0.4, 0.6, 0.25, 0.75, *[1 / 3] * 3])
    assert post.log_z == pytest.approx(np.log(120))


@METHODS
def test_the_joint_map_is_not_the_likeliest_states(method):
    g = model([2, 2], ([0, 1], [[5, 0], [3, 4]]))
    post, best = g.infer(method=method), g.infer(method=method, task="map")
    assert (best.assignment("0"), best.assignment("1"), post.decode("0")) == (0, 0, 1)
    assert_allclose([best.log_score, post.marginals("0")[1]], [np.log(5), 7 / 12])


@METHODS
def test_a_fully_observed_factor_counts_in_any_order(method):
    g = model([2, 3], ([0, 1], [[1, 2, 3], [4, 5, 6]]))
    for evidence in ({"1": 0, "0": 1}, {"0": 1, "1": 0}):
        assert g.infer(evidence, method).log_z == pytest.approx(np.log(4))


@METHODS
def test_the_map_of_a_long_chain(method):
    g = model([5] * 40, ([0], [1, 1, 1, 3, 1]), *(([v, v + 1], 1 + np.eye(5)) for v in range(39)))
    best = g.infer(method=method, task="map")
    assert {best.assignment(name) for name in g} == {3}
    assert_allclose(
        [best.log_score, best.log_z], [np.log(3) + 39 * np.log(2), np.log(7) + 39 * np.log(6)]
    )


def test_loopy_bp_is_labelled_approximate():
    xor = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]]
    g = model(
        [2] * 4, ([0], [0.7, 0.3]), ([0, 1], np.eye(2)), ([0, 2], np.eye(2)), ([1, 2, 3], xor)
    )
    exact, loopy = g.infer(), g.infer(method=fg.BP())
    assert exact.exact and exact.marginals("3")[1] == 0
    assert not loopy.exact and loopy.marginals("3")[1] == pytest.approx(0.42)


@METHODS
@pytest.mark.parametrize("lure", [np.log(9), 30])
def test_zeros_pass_undamped(method, lure):
    g = Model([2, 2], [([0], [NEVER, 0]), ([1], [lure, 0]), ([0, 1], EQUAL)]).graph
    post, best = g.infer(method=method), g.infer(method=method, task="map")
    assert marginals(post, g).tolist() == [0, 1, 0, 1] and post.log_z == pytest.approx(0, abs=1e-12)
    assert [best.assignment(name) for name in g] == [1, 1]


@METHODS
@pytest.mark.parametrize(("low", "log_z"), [(800, 801313.2616875), (-801, -799686.7383125)])
def test_large_scores_on_a_long_chain(method, low, log_z):
    g = fg.FactorGraph()
    x = g.variables("x", 2, shape=1000)
    g.add(x, [low, low + 1])
    g.add((x[:-1], x[1:]), np.zeros((2, 2)))
    post = g.infer(method=method)
    assert_allclose(post.marginals(x)[:, 1], 0.7310585786, atol=1e-9)
    assert post.log_z == pytest.approx(log_z, abs=1e-6)


@pytest.mark.parametrize(
    "method",
    [None, fg.Exact(), fg.BP(), fg.BP(schedule="residual"), fg.BP(schedule="flooding"), fg.Gibbs()],
)
def test_empty_graphs_and_arrays(method):
    g = fg.FactorGraph()
    assert g.infer(method=method, task="map").log_score == 0
    x, ragged = g.variables("x", 3, shape=0), g.variables("ragged", np.zeros(0, int))
    block = g.add((x, x), fg.Weights("w", (3, 3)), when=ragged.states)
    post = g.infer({x: [], ragged: np.zeros(0, bool)}, method, weights={"w": np.ones((3, 3))})
    assert post.marginals(x).shape == (0, 3) and post.decode(ragged).shape == (0,)
    assert post.factor_marginals(block).shape == (0, 3, 3)


def test_named_and_ragged_states():
    g = fg.FactorGraph()
    sky, pick = g.variables("sky", ["sun", "rain"], shape=2), g.variables("pick", [1, 3])
    g.add(pick, np.log([5, 1, 2, 1]))
    g.add(sky[1], np.log([1, 3]), when=sky[0].states["rain"])
    post = pickle.loads(pickle.dumps(g)).infer({"pick": [True, True, True, False]})
    assert_allclose(post.marginals("pick"), [1, 1 / 3, 2 / 3, 0])
    assert post.decode("sky", names=True).tolist() == ["rain", "rain"]
    assert g.infer({sky: ["sun", 1]}).decode(sky).tolist() == [0, 1]


def test_neither_side_can_change_the_other():
    g, table = fg.FactorGraph(), np.zeros(2)
    g.add(x := g.variables("x", 2), table)
    table[0] = 9
    post = g.infer()
    post.marginals(x)[0] = 7
    g.add(x, [0, 1])
    assert post.marginals(x).tolist() == [0.5, 0.5]
    with pytest.raises(AttributeError):
        post.exact = False


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda g, x: g.add(x, np.zeros((3, 3))), "don't fit the scope"),
        (lambda g, x: g.add((x, x[:2]), np.zeros((2, 2))), "can't be broadcast"),
        (lambda g, x: g.add(x, [0, np.nan]), "NaN"),
        (lambda g, x: g.add(x, [0, np.inf]), "inf"),
        (lambda g, x: g.add((x, x[::-1]), np.zeros((2, 2))), r"x\[1\] appears twice"),
        (lambda g, x: g.add(x[0], [0, 0], when=x[0].states[1]), "its gate included"),
        (lambda g, x: g.add(fg.FactorGraph().variables("x", 2), [0, 0]), "another graph"),
        (lambda g, x: g.add(x, np.ones((3, 4)) @ fg.Weights("w", (5, 2))), "last axis"),
        (lambda g, x: g.add(g.variables("y", 3, shape=2), fg.Or()), "binary"),
        (lambda g, x: g.add_tables([[0, 0]], [np.zeros(4)]), "distinct"),
        (lambda g, x: g.variables("x", 2), "already has"),
        (lambda g, x: g.infer({x[0]: 2}), "has no state 2"),
        (lambda g, x: g.infer({x[0]: "yes"}), "has no state 'yes'"),
        (lambda g, x: g.infer({x[0]: [False, False]}), "impossible"),
        (lambda g, x: g.infer({"X": 0}), "Did you mean 'x'"),
        (lambda g, x: (g.add(x, fg.Weights("w", 2)), g.infer()), "no value"),
    ],
)
def test_each_misuse_has_its_own_error(misuse, message):
    g = fg.FactorGraph()
    with pytest.raises(ValueError, match=message):
        misuse(g, g.variables("x", 2, shape=3))


@pytest.mark.parametrize("package", ["factorgraph", "topics", "treekernels", "coref"])
def test_importing_a_package_loads_no_heavy_library_and_no_sibling(package):
    code = f"import sys, {package}; print(*sys.modules)"
    loaded = set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, check=True
        ).stdout.split()
    )
    others = {"factorgraph", "topics", "treekernels", "coref"} - {package}
    assert not loaded & {"spacy", "pgmpy", "nltk", "sklearn", "onnxruntime", *others}

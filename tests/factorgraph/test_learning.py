import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

import factorgraph as fg
from factorgraph import testing


def joint_example(seed, n=3):
    """Ragged, gated, latent and costed, with tied, dense, sparse and structured scores."""
    rng, g = np.random.default_rng(seed), fg.FactorGraph()
    kind, link = g.variables("kind", 2, shape=n), g.variables("link", np.arange(n) + 1)
    j, i = np.tril_indices(n, -1)
    linked, words = (
        link.states[np.arange(len(j)) + j + 1],
        sparse.csr_array(rng.poisson(0.7, (n, 3))),
    )
    g.add(kind, words @ fg.Weights("word", (3, 2)) + fg.Weights("bias", 2) + rng.normal(size=2))
    g.add(link, rng.normal(size=(len(link.states), 2)) @ fg.Weights("link", 2))
    g.add((kind[j], kind[i]), fg.Weights("agree", (2, 2)), when=linked)
    g.add(kind[j], words[i] @ fg.Weights("word", (3, 2)), when=linked)
    extra = g.variables("extra", 2)
    g.add((kind[0], extra), fg.Potts(fg.Weights("potts")))
    allowed = rng.random(len(link.states)) < 0.5
    allowed[np.arange(n).cumsum()] = True
    return fg.Example(
        g, {kind: rng.integers(2, size=n), link: allowed}, {link: rng.random(len(allowed))}
    )


@pytest.mark.parametrize(
    ("method", "n"), [(fg.Exact(), 3), (fg.BP(), 2), (fg.BP(tol=1e-13, damping=0.3), 3)]
)
@settings(max_examples=10)
@given(seed=st.integers(0, 1000))
def test_gradients_match_finite_differences(method, n, seed):
    example, rng = joint_example(seed, n), np.random.default_rng(seed)
    weights = {
        name: rng.normal(0, 0.5, shape) for name, shape in example.layout.weight_shapes.items()
    }
    testing.assert_gradient_correct(example, weights, method)
    if method == fg.Exact():
        assert example.loss(weights, method).value == pytest.approx(
            example.loss(weights, testing.Enumeration()).value
        )


def test_the_gradient_in_the_scores_serves_an_outside_optimiser():
    g, scores = fg.FactorGraph(), np.array([[1.0, 2, 0], [0, 0, 3]])
    x = g.variables("x", 3, shape=2)
    own, shared = g.add(x, scores), g.add(x, np.zeros(3))
    example = fg.Example(g, {x: [1, 0]})
    for loss in (example.loss(), example.loss()):  # The second uses the counts of the first.
        assert loss.value == pytest.approx(-np.log(softmax(scores, 1)[[0, 1], [1, 0]]).sum())
        assert_allclose(loss.gradient(own), softmax(scores, 1) - np.eye(3)[[1, 0]])
        assert_allclose(loss.gradient(shared), loss.gradient(own).sum(axis=0))


def classification(n=120, seed=0):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(n, 6)) * (rng.random((n, 6)) < 0.5)
    labels = (features @ [2, -2, 1, 0, 0, 0] + rng.logistic(size=n) > 0).astype(int)
    examples = []
    for row, label in zip(features, labels, strict=True):
        g = fg.FactorGraph()
        y = g.variables("y", [2])
        g.add(y, sparse.csr_array(np.stack([0 * row, row])) @ fg.Weights("w", 6))
        examples.append(fg.Example(g, {y: [label]}))
    return features, labels, examples


@pytest.mark.parametrize(("l1", "l2"), [(0.04, 0), (0, 0.05), (0.02, 0.05)])
def test_both_optimisers_reach_the_minimum_that_scikit_learn_finds(l1, l2):
    features, labels, examples = classification()
    options = {"C": 1 / (len(labels) * (l1 + l2)), "l1_ratio": l1 / (l1 + l2), "tol": 1e-10}
    wanted = LogisticRegression(solver="saga", fit_intercept=False, max_iter=10**4, **options)
    wanted = wanted.fit(features, labels).coef_[0]
    batch = fg.CRF(l1=l1, l2=l2, optimizer="lbfgs").fit(examples).weights["w"]
    assert_allclose(batch, wanted, atol=1e-3)
    assert_array_equal(batch == 0, wanted == 0)
    online = fg.CRF(l1=l1, l2=l2, epochs=30, learning_rate=0.2).fit(examples).weights["w"]
    assert_allclose(online, wanted, atol=0.05)


@settings(max_examples=10)
@given(st.sampled_from([0, 0.01, 0.3]), st.sampled_from([0, 0.2]), st.integers(0, 50))
def test_lazy_adagrad_matches_its_eager_twin(l1, l2, seed):
    examples = classification(12, seed)[2]
    weights, squares, rng = np.zeros(6), np.zeros(6), np.random.default_rng(seed)
    for k in np.concatenate([rng.permutation(12) for _ in range(2)]):
        gradient = examples[k].loss({"w": weights}).weight_gradients["w"]
        squares += gradient**2
        rates = 1 / (1 + np.sqrt(squares))
        moved = weights - rates * gradient
        weights = np.sign(moved) * np.maximum(abs(moved) - rates * l1, 0) / (1 + rates * l2)
    found = fg.CRF(l1=l1, l2=l2, epochs=2, random_state=seed).fit(examples).weights["w"]
    assert_allclose(found, weights, atol=1e-12)
    assert_array_equal(found == 0, weights == 0)


def test_the_best_epoch_on_dev_is_kept(capsys):
    examples, seen = classification(20)[2], []

    def score(crf):
        seen.append(crf.weights["w"].copy())
        return [0, 5, 1][len(seen) - 1]

    assert_array_equal(fg.CRF(epochs=3, progress=True).fit(examples, score).weights["w"], seen[1])
    assert "Epoch 3: loss" in capsys.readouterr().err
    dev = classification(20, 1)[2]
    crf = fg.CRF(epochs=4).fit(examples, dev)
    assert crf.loss(dev) == pytest.approx(-max(epoch.dev_score for epoch in crf.history))


def test_a_saved_crf_infers_the_same(tmp_path):
    examples = [joint_example(seed) for seed in range(4)]
    crf = fg.CRF(l1=1e-3, epochs=2, method=fg.BP(max_iter=5, tol=0)).fit(examples)
    crf.save(tmp_path / "crf")
    loaded, g = fg.CRF.load(tmp_path / "crf"), examples[0].graph
    assert loaded.method == crf.method and loaded.history == crf.history
    assert_array_equal(loaded.infer(g).marginals("link"), crf.infer(g).marginals("link"))


def test_bad_training_input_is_named():
    with pytest.raises(ValueError, match="no examples"):
        fg.CRF().fit([])
    with pytest.raises(ValueError, match="Call fit"):
        fg.CRF().infer(fg.FactorGraph())
    g = fg.FactorGraph()
    g.add(g.variables("y", 2), fg.Weights("w", 2) + np.array([0, -np.inf]))
    with pytest.raises(fg.ImpossibleEvidenceError, match="Example 1"):
        fg.CRF().fit([fg.Example(g, {"y": 0}), fg.Example(g, {"y": 1})])
    with pytest.raises(ValueError, match="tied"):
        fg.CRF().fit([fg.Example(g, {"y": 0}), *classification(1)[2]])

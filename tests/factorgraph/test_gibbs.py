import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import factorgraph as fg
from factorgraph import testing

EQUAL = [[0, -np.inf], [-np.inf, 0]]


@settings(max_examples=25)
@given(testing.loopy_graphs(max_factors=6, values=testing.scores(0.8, zeros=False)), st.data())
def test_it_comes_near_enumeration(model, data):
    evidence = data.draw(testing.evidence(model))
    testing.assert_marginals_correct(model.graph, fg.Gibbs(), evidence, atol=0.04)
    testing.assert_map_correct(model.graph, fg.Gibbs(), evidence, atol=0.05)


def ring(table, n=12):
    g = fg.FactorGraph()
    x = g.variables("x", 2, shape=n)
    g.add((x, x[np.roll(np.arange(n), 1)]), table)
    return g, x


def test_a_seed_gives_one_result_on_any_number_of_threads():
    g, x = ring(np.eye(2))
    first, second, other = (
        g.infer(method=fg.Gibbs(random_state=s, threads=n)) for s, n in ((1, 1), (1, 3), (2, 1))
    )
    assert first.converged and not first.exact and first.r_hat(x).max() < 1.01
    assert_array_equal(first.marginals(x), second.marginals(x))
    assert (first.marginals(x) != other.marginals(x)).any()
    assert_allclose(first.joint(x[0], x[1]), g.infer().joint(x[0], x[1]), atol=0.02)
    assert first.sample(5)[x].shape == (5, 12)


@pytest.mark.parametrize("n_chains", [1, 2, 8])
@pytest.mark.parametrize("seed", range(4))
def test_chains_stuck_behind_hard_constraints_are_not_converged(n_chains, seed):
    g, _ = ring(EQUAL, 6)
    with pytest.warns(fg.ConvergenceWarning):
        post = g.infer(method=fg.Gibbs(n_chains=n_chains, random_state=seed, n_samples=100))
    assert not post.converged
    testing.assert_posterior_valid(g, post)


def test_what_the_evidence_settles_is_converged_and_what_it_forbids_is_an_error():
    g, x = ring(EQUAL, 60)
    post = g.infer({x[0]: 1}, fg.Gibbs(n_samples=50))
    assert post.converged and (post.marginals(x)[:, 1] == 1).all()
    with pytest.raises(fg.ImpossibleEvidenceError):
        g.infer({x[0]: 1, x[3]: 0}, fg.Gibbs(n_samples=50))
    with pytest.raises(ValueError, match="no log Z"):
        _ = post.log_z

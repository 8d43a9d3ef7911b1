import numpy as np
import pytest
from hypothesis import find, given

import factorgraph as fg
from factorgraph import testing


def pairwise_bp(model, *, echo):
    """With `echo`, a message wrongly includes the one that came the other way."""
    prior = [
        np.exp(sum((np.array(t) for s, t in model.factors if s == [v]), np.zeros(n)))
        for v, n in enumerate(model.sizes)
    ]
    tables = {(a, b): np.exp(t) for (a, b), t in (f for f in model.factors if len(f[0]) == 2)}
    tables |= {(b, a): table.T for (a, b), table in tables.items()}
    messages = {(a, b): np.ones(model.sizes[b]) for a, b in tables}

    def belief(v, without=None):
        heard = [m for (a, b), m in messages.items() if b == v and (echo or a != without)]
        product = np.prod([prior[v], *heard], axis=0)
        return product / product.sum()

    for _ in model.sizes:
        messages = {(a, b): belief(a, b) @ table for (a, b), table in tables.items()}
    return {str(v): belief(v) for v in range(len(prior))}


PAIRWISE = testing.trees(max_arity=2, values=testing.scores(zeros=False))


@given(PAIRWISE)
def test_a_right_message_update_passes(model):
    testing.assert_marginals_correct(model.graph, lambda *_: pairwise_bp(model, echo=False))


def test_a_wrong_message_update_is_caught_and_shrunk():
    def fails(model):
        try:
            testing.assert_marginals_correct(model.graph, lambda *_: pairwise_bp(model, echo=True))
        except AssertionError:
            return True
        return False

    smallest = find(PAIRWISE, fails)
    assert len(smallest.sizes) <= 3 and set(smallest.sizes) <= {1, 2}


def test_the_other_assertions_can_fail():
    g = testing.Model([2, 2], [([0, 1], [[2, 0], [1, 1.5]])]).graph
    with pytest.raises(AssertionError, match="score"):
        testing.assert_map_correct(g, lambda *_: {"0": 1, "1": 1})
    with pytest.raises(AssertionError, match="excludes"):
        testing.assert_posterior_valid(g, g.infer(), {"0": 1})
    g.add(("0", "1"), fg.Weights("w", (2, 2)))
    with pytest.raises(AssertionError, match="Gradient"):
        testing.assert_gradient_correct(
            fg.Example(g, {"0": 1}, {"1": [3, 0]}),
            {"w": 2 * np.eye(2)},
            fg.BP(max_iter=1, tol=0, damping=0.9),
        )


@given(testing.trees(), testing.loopy_graphs(values=testing.scores(zeros=False)))
def test_the_strategies_keep_their_word(tree, loopy):
    import networkx

    assert networkx.is_forest(fg.to_networkx(tree.graph))
    assert not networkx.is_forest(fg.to_networkx(loopy.graph))

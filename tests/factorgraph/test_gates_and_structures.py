import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import factorgraph as fg
from factorgraph import testing

METHODS = pytest.mark.parametrize("method", [fg.BP(), fg.Exact()], ids=["bp", "exact"])
RULES = {
    fg.Or: lambda x: any(x[:-1]) == x[-1],
    fg.And: lambda x: all(x[:-1]) == x[-1],
    fg.ExactlyOne: lambda x: sum(x) == 1,
    fg.AtMostOne: lambda x: sum(x) <= 1,
}


def tables(shape, limit=5.0):
    return arrays(float, shape, elements=testing.scores(limit))


def table_of(rule, sizes):
    return np.reshape([rule(x) for x in itertools.product(*map(range, sizes))], sizes)


@st.composite
def structures(draw):
    """A structured factor, the sizes of its variables, and its table made by hand."""
    kind = draw(st.sampled_from([*RULES, fg.Potts, fg.Configurations]))
    if kind is fg.Potts:
        size, strength = draw(st.integers(1, 4)), draw(testing.scores(900.0))
        return kind(strength), [size] * 2, np.where(np.eye(size), strength, 0)
    if kind is fg.Configurations:
        sizes = draw(st.lists(st.integers(1, 5), min_size=1, max_size=4))
        rows = draw(
            st.lists(st.tuples(*(st.integers(0, k - 1) for k in sizes)), min_size=1, unique=True)
        )
        scores = dict(zip(rows, draw(tables(len(rows))), strict=True))
        return (
            kind(rows, [*scores.values()]),
            sizes,
            table_of(lambda x: scores.get(x, -np.inf), sizes),
        )
    sizes = [2] * draw(st.integers(1, 8))
    return kind(), sizes, np.where(table_of(RULES[kind], sizes), 0, -np.inf)


def with_priors(data, sizes, limit):
    graphs = fg.FactorGraph(), fg.FactorGraph()
    for v, size in enumerate(sizes):
        prior = data.draw(tables(size, limit))
        for g in graphs:
            g.add(g.variables(str(v), size), prior)
    return graphs


def assert_same(graph, reference, method, blocks):
    assert_allclose(testing.log_joint(graph), testing.log_joint(reference), atol=1e-9)
    testing.assert_marginals_correct(graph, method)
    testing.assert_map_correct(graph, method)
    if testing.log_joint(graph).max() > -np.inf:
        found, right = graph.infer(method=method), graph.infer(method=testing.Enumeration())
        assert found.exact
        for block in blocks:
            assert_allclose(found.factor_marginals(block), right.factor_marginals(block), atol=1e-8)


def gated(table, state, n_states):
    whole = np.zeros((n_states, *np.shape(table)))
    whole[state] = table
    return whole


@METHODS
@given(
    data=st.data(), case=structures(), limit=st.sampled_from([3.0, 900.0]), is_gated=st.booleans()
)
def test_a_structured_factor_equals_its_table(method, data, case, limit, is_gated):
    structure, sizes, table = case
    g, reference = with_priors(data, [*sizes, 3], limit)
    *scope, selector = list(g)
    block = g.add(scope, structure, when=g[selector].states[1] if is_gated else None)
    reference.add(*(([selector, *scope], gated(table, 1, 3)) if is_gated else (scope, table)))
    assert_same(g, reference, method, [block])


@METHODS
@given(
    data=st.data(),
    sizes=st.lists(st.integers(1, 3), min_size=2, max_size=5),
    limit=st.sampled_from([3.0, 1000.0]),
)
def test_the_gates_of_a_selector_equal_their_tables(method, data, sizes, limit):
    g, reference = with_priors(data, sizes, limit)
    (selector, *others), blocks = list(g), []
    for state in range(sizes[0]):
        joint = data.draw(st.lists(st.sampled_from(others), unique=True, max_size=3))
        singles = data.draw(st.lists(st.sampled_from(others), max_size=3))
        for scope in filter(None, [joint, *([name] for name in singles)]):
            table = data.draw(tables([sizes[int(name)] for name in scope], limit))
            blocks.append(g.add(scope, table, when=g[selector].states[state]))
            reference.add([selector, *scope], gated(table, state, sizes[0]))
    assert_same(g, reference, method, blocks)


def test_overlapping_gates_of_one_state_are_passed_on_as_their_tables_would_be():
    rng, results = np.random.default_rng(0), []
    pairs = rng.normal(size=(5, 3, 3))
    for as_gates in (True, False):
        g = fg.FactorGraph()
        s, x = g.variables("s", 2), g.variables("x", 3, shape=6)
        if as_gates:
            g.add((x[:-1], x[1:]), pairs, when=s.states[1])
        else:
            g.add((s, x[:-1], x[1:]), np.stack([0 * pairs, pairs], axis=1))
        post = g.infer(method=fg.BP(tol=1e-12))
        results.append([post.log_z, *post.marginals(x).ravel()])
    assert_allclose(*results, atol=1e-9)


@pytest.mark.parametrize("method", [None, fg.BP(), fg.Exact(), fg.BP(schedule="flooding")])
def test_logical_factors_over_thousands_of_variables(method):
    n, g = 5000, fg.FactorGraph()
    parents, child, choice = (
        g.variables("p", 2, shape=n),
        g.variables("c", 2),
        g.variables("one", 2, shape=n),
    )
    g.add(parents, np.log([1 - 1e-4, 1e-4]))
    g.add((parents, child), fg.Or())
    g.add(choice, fg.ExactlyOne())
    post = g.infer(method=method)
    assert post.marginals(child)[0] == pytest.approx((1 - 1e-4) ** n)
    assert_allclose(post.marginals(choice)[:, 1], 1 / n)
    best = g.infer({child: 1}, method, task="map")
    assert best.assignment(choice).sum() == best.assignment(parents).sum() == 1


@pytest.mark.parametrize("is_gated", [False, True])
@pytest.mark.parametrize(
    "structure",
    [
        *(kind() for kind in RULES),
        fg.Potts(1.0),
        fg.Configurations([[0, 0], [1, 1], [0, 1]], [0, 1, 2]),
    ],
    ids=repr,
)
def test_gibbs_samples_structured_factors(structure, is_gated):
    g, arity = fg.FactorGraph(), 4 if type(structure) in RULES else 2
    x = g.variables("x", 2, shape=5)
    g.add(x, np.random.default_rng(0).normal(0, 0.5, (5, 2)))
    block = g.add(x[:arity], structure, when=x[4].states[1] if is_gated else None)
    post, right = g.infer(method=fg.Gibbs()), g.infer(method=testing.Enumeration())
    assert post.converged
    assert_allclose(post.marginals(x), right.marginals(x), atol=0.03)
    assert_allclose(post.factor_marginals(block), right.factor_marginals(block), atol=0.03)

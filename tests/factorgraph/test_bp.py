import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

import factorgraph as fg
from factorgraph import testing
from factorgraph.bp import tiles

SCHEDULES = ["flooding", "sequential", "residual"]
SOFT = testing.scores(1.0, zeros=False)
NEVER = -np.inf


def naive_flooding(model, n_rounds, damping, total=logsumexp):
    """Textbook loopy BP on logs, for finite scores."""
    prior = [
        sum((np.array(t) for s, t in model.factors if s == [v]), np.zeros(n))
        for v, n in enumerate(model.sizes)
    ]
    factors = [(scope, np.array(table)) for scope, table in model.factors if len(scope) > 1]
    messages = {
        (f, v): np.zeros(model.sizes[v]) for f, (scope, _) in enumerate(factors) for v in scope
    }

    def belief(v, without=None):
        return prior[v] + sum(m for (f, u), m in messages.items() if u == v and f != without)

    def message(f, v):
        scope, table = factors[f]
        cavities = np.ix_(*(belief(u, f) * (u != v) for u in scope))
        return total(table + sum(cavities), axis=tuple(a for a, u in enumerate(scope) if u != v))

    for _ in range(n_rounds):
        messages = {
            key: damping * old + (1 - damping) * message(*key) for key, old in messages.items()
        }
    return [belief(v) - total(belief(v)) for v in range(len(prior))]


def grid(side, n_states=2, scale=0.3, seed=0):
    rng, g = np.random.default_rng(seed), fg.FactorGraph()
    x = g.variables("x", n_states, shape=(side, side))
    g.add(x, rng.normal(size=(side, side, n_states)))
    g.add((x[:-1], x[1:]), rng.normal(0, scale, (n_states, n_states)))
    g.add((x[:, :-1], x[:, 1:]), rng.normal(0, scale, (side, side - 1, n_states, n_states)))
    return g, x


@pytest.mark.parametrize("limit", [5.0, 1000.0])
@given(data=st.data())
def test_trees_are_solved_exactly(limit, data):
    model = data.draw(testing.trees(values=testing.scores(limit)))
    evidence = data.draw(testing.evidence(model))
    testing.assert_marginals_correct(model.graph, fg.BP(), evidence)
    testing.assert_map_correct(model.graph, fg.MaxProduct(), evidence)


@given(
    testing.trees(max_states=11, max_variables=4, values=st.sampled_from([0.0, 1.0, -2.5, NEVER]))
)
def test_more_states_than_a_vector_has_lanes(model):
    testing.assert_marginals_correct(model.graph, fg.BP())
    testing.assert_map_correct(model.graph, fg.MaxProduct())


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("damping", [0, 0.5])
@given(model=testing.trees(values=testing.scores(300.0)))
def test_every_schedule_converges_to_the_truth_on_trees(schedule, damping, model):
    method = fg.BP(schedule=schedule, damping=damping, tol=1e-10)
    testing.assert_marginals_correct(model.graph, method, atol=1e-7)


@given(
    testing.loopy_graphs(values=testing.scores(zeros=False)),
    st.sampled_from([0, 0.3]),
    st.integers(0, 4),
)
def test_flooding_matches_its_naive_twin(model, damping, n_rounds):
    options = {"max_iter": n_rounds, "tol": 0, "damping": damping}
    sums, maxima = (model.graph.infer(method=kind(**options)) for kind in (fg.BP, fg.MaxProduct))
    assert sums.n_iter == n_rounds and not sums.exact
    for v, wanted in enumerate(naive_flooding(model, n_rounds, damping)):
        assert_allclose(sums.marginals(str(v)), np.exp(wanted), atol=1e-10)
    for v, wanted in enumerate(naive_flooding(model, n_rounds, damping, np.max)):
        assert_allclose(maxima.max_marginals(str(v)), wanted, atol=1e-9)


@pytest.mark.parametrize("method", [fg.BP, fg.MaxProduct])
@given(
    score=st.sampled_from(
        [
            (2, 2),
            (3, 2),
            (9, 5),
            (2, 3, 4),
            (1, 17),
            fg.Or(),
            fg.And(),
            fg.ExactlyOne(),
            fg.AtMostOne(),
        ]
    ),
    scale=st.sampled_from([1, 100, 1000]),
    zeros=st.booleans(),
    shared=st.booleans(),
    seed=st.integers(0, 99),
)
def test_tiles_match_one_factor_at_a_time(method, score, scale, zeros, shared, seed):
    rng, n = np.random.default_rng(seed), tiles.MIN_FACTORS + 3
    sizes = score if isinstance(score, tuple) else (2,) * 4
    unary = [scale * rng.normal(size=(300, k)) for k in sizes]
    members = rng.integers(300, size=(len(sizes), n))
    if isinstance(score, tuple):
        score = scale * rng.normal(size=(1 if shared else n, *sizes))
        score[
            (rng.random(score.shape) < 0.1 * zeros) & (np.indices(score.shape)[1:].sum(0) > 0)
        ] = NEVER
        score = np.broadcast_to(score, (n, *sizes))
    for own in unary if zeros else ():
        own[rng.random(300) < 0.02, -1] = NEVER if own.shape[1] > 1 else 0

    def solve(parts):
        g = fg.FactorGraph()
        arrays = [g.variables(str(a), k, shape=300) for a, k in enumerate(sizes)]
        for array, own in zip(arrays, unary, strict=True):
            g.add(array, own)
        for part in parts:
            own = (
                score if not isinstance(score, np.ndarray) else score[0] if shared else score[part]
            )
            g.add([array[m[part]] for array, m in zip(arrays, members, strict=True)], own)
        try:
            post = g.infer(method=method(max_iter=6, tol=0, damping=0.25, schedule="flooding"))
            if method is fg.MaxProduct:
                return np.concatenate([post.max_marginals(a) for a in arrays], axis=None)
            return np.concatenate([post.log_z, *(post.marginals(a) for a in arrays)], axis=None)
        except fg.ImpossibleEvidenceError:
            return NEVER

    assert_allclose(solve([slice(n)]), solve([slice(n // 2), slice(n // 2, n)]), atol=1e-7)


@given(testing.loopy_graphs(values=SOFT), st.randoms(), st.floats(-500, 500))
def test_reordering_variables_and_shifting_scores_changes_only_log_z(model, random, shift):
    order = random.sample(range(len(model.sizes)), len(model.sizes))
    factors = [([order.index(v) for v in s], np.add(t, shift).tolist()) for s, t in model.factors]
    other = testing.Model([model.sizes[v] for v in order], factors)
    before, after = (m.graph.infer(method=fg.BP(max_iter=15, tol=0)) for m in (model, other))
    assert after.log_z == pytest.approx(before.log_z + shift * len(factors), abs=1e-8)
    for new, old in enumerate(order):
        assert_allclose(after.marginals(str(new)), before.marginals(str(old)), atol=1e-9)


def test_the_schedules_agree_on_a_grid_and_come_near_the_truth():
    g, x = grid(13)
    posteriors = [g.infer(method=fg.BP(schedule=schedule)) for schedule in SCHEDULES]
    exact = g.infer(method=fg.Exact())
    for post in posteriors:
        assert post.converged and not post.exact
        assert_allclose(post.marginals(x), posteriors[0].marginals(x), atol=1e-6)
        assert_allclose(post.marginals(x), exact.marginals(x), atol=0.01)
        assert post.log_z == pytest.approx(exact.log_z, abs=0.05)


@pytest.mark.parametrize("n_states", [2, 5])
def test_the_result_does_not_depend_on_threads(n_states):
    g, x = grid(400 if n_states == 2 else 100, n_states)
    with ThreadPoolExecutor(3) as pool:
        results = [
            *pool.map(lambda n: g.infer(method=fg.BP(max_iter=8, tol=0, threads=n)), (1, 2, 5))
        ]
    in_order = g.infer(method=fg.BP(schedule="sequential", max_iter=8, tol=0))
    for post in results:
        assert_array_equal(post.marginals(x), results[0].marginals(x))
    assert_allclose(results[0].marginals(x), in_order.marginals(x), atol=1e-3)


@pytest.mark.parametrize("method", [None, fg.BP(), fg.Exact()])
@pytest.mark.parametrize("shape", ["chain", "star"])
def test_a_hundred_thousand_variables(shape, method):
    n, g = 100_000, fg.FactorGraph()
    x = g.variables("x", 2, shape=n)
    g.add((x[:-1] if shape == "chain" else x[0], x[1:]), np.log([[3, 1], [1, 3]]) + 1000)
    g.add(x[0], np.log([1, 4]))
    post = g.infer(method=method)
    assert post.exact
    assert_allclose(post.marginals(x[:2]), [[0.2, 0.8], [0.35, 0.65]], atol=1e-7)
    assert post.log_z == pytest.approx(np.log(5) + (n - 1) * (1000 + np.log(4)), rel=1e-11)


def test_it_warns_only_when_asked_to_converge():
    g, _ = grid(6, scale=1)
    with pytest.warns(fg.ConvergenceWarning, match="2 rounds"):
        assert not g.infer(method=fg.BP(max_iter=2)).converged
    with warnings.catch_warnings(action="error"):
        assert g.infer(method=fg.BP(max_iter=2, tol=0)).n_iter == 2


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_warm_start_needs_fewer_rounds_and_forgets_the_old_evidence(schedule):
    (g, x), method = grid(15), fg.BP(schedule=schedule)
    first, cold = (g.infer({x[3, 3]: state}, method) for state in (0, 1))
    warm = g.infer({x[3, 3]: 1}, method, warm_start=first)
    assert_allclose(warm.marginals(x), cold.marginals(x), atol=1e-6)
    assert g.infer({x[3, 3]: 1}, method, warm_start=cold).n_iter <= 3 < cold.n_iter
    with pytest.raises(ValueError, match="other variables or factors"):
        grid(4)[0].infer(method=method, warm_start=first)


def test_messages_that_grow_for_ever_around_a_hard_loop_neither_overflow_nor_count():
    g = fg.FactorGraph()
    x = g.variables("x", 2, shape=4)
    g.add(tuple(x[k] for k in np.triu_indices(4, 1)), [[0, NEVER], [NEVER, 0]])
    g.add(x[0], [0, 1])
    assert g.infer(method=fg.BP()).converged
    assert_allclose(g.infer(method=fg.BP(max_iter=3000, tol=0)).marginals(x), [[0, 1]] * 4)


def test_max_product_breaks_ties_consistently_on_a_loop():
    g = fg.FactorGraph()
    x = g.variables("x", 3, shape=3)
    g.add((x, x[[1, 2, 0]]), fg.Potts(NEVER))
    best = g.infer(method=fg.MaxProduct())
    assert sorted(best.assignment(x)) == [0, 1, 2] and best.log_score == 0


@pytest.mark.parametrize(
    "options", [{"damping": 1}, {"tol": -1}, {"max_iter": 1.5}, {"schedule": "x"}, {"threads": 0}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fg.BP(**options)

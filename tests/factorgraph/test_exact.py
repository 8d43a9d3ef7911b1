import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorgraph as fg
from factorgraph import testing


def grid(side, n_states=2):
    rng, g = np.random.default_rng(0), fg.FactorGraph()
    x = g.variables("x", n_states, shape=(side, side))
    for pair in ((x[:-1], x[1:]), (x[:, :-1], x[:, 1:])):
        g.add(pair, rng.normal(0, 0.2, (n_states, n_states)))
    return g, x


@pytest.mark.parametrize("limit", [5.0, 1000.0])
@given(data=st.data())
def test_it_matches_enumeration(limit, data):
    model = data.draw(testing.loopy_graphs(values=testing.scores(limit)) | testing.trees())
    evidence = data.draw(testing.evidence(model))
    testing.assert_marginals_correct(model.graph, fg.Exact(), evidence)
    testing.assert_map_correct(model.graph, fg.Exact(), evidence)


@given(st.integers(0, 10**6))
def test_cliques_of_many_tiles_match_enumeration(seed):
    rng, g = np.random.default_rng(seed), fg.FactorGraph()
    x = g.variables("x", rng.integers(2, 6, 8))
    blocks = [
        g.add((x[a], x[b]), rng.normal(size=x.n_states[[a, b]]))
        for a in range(8)
        for b in range(a)
        if rng.random() < 0.9
    ]
    evidence = {x[0]: np.arange(x.n_states[0]) > 0}
    testing.assert_marginals_correct(g, fg.Exact(), evidence)
    testing.assert_map_correct(g, fg.Exact(), evidence)
    found, right = (g.infer(evidence, method) for method in (fg.Exact(), testing.Enumeration()))
    assert_allclose(
        found.factor_marginals(blocks[-1]), right.factor_marginals(blocks[-1]), atol=1e-10
    )


@pytest.mark.parametrize("method", [fg.Exact(), None])
@given(model=testing.loopy_graphs(max_variables=5) | testing.trees(max_variables=5), data=st.data())
def test_joints_and_samples(method, model, data):
    g, evidence = model.graph, data.draw(testing.evidence(model))
    assume(testing.log_joint(g, evidence).max() > -np.inf)
    names = data.draw(st.lists(st.sampled_from(list(g)), min_size=1, max_size=3, unique=True))
    post, right = g.infer(evidence, method), g.infer(evidence, testing.Enumeration()).joint(*names)
    assert_allclose(post.joint(*names), right, atol=1e-9)
    samples, counts = post.sample(4000, random_state=0), np.zeros(right.shape)
    np.add.at(counts, tuple(samples[name] for name in names), 1 / 4000)
    assert_allclose(counts, right, atol=0.04)
    assert (counts[right == 0] == 0).all()


def test_past_the_budget_it_refuses_with_the_size_and_the_default_turns_to_bp():
    with pytest.raises(fg.TooLargeError, match=r"about [\d.]+ MB, and the memory budget is 1 MB"):
        grid(16)[0].infer(method=fg.Exact(max_memory=1e6))
    for side in (60, 400):
        g, _ = grid(side)
        with pytest.raises(fg.TooLargeError, match="TB"):
            g.infer(method=fg.Exact())
        assert not g.infer().exact
    assert grid(16)[0].infer().exact


def test_evidence_is_absorbed_before_the_order_is_chosen():
    g, x = grid(60)
    assert g.infer({x[::4]: 0}, fg.Exact(max_memory=1e7)).exact


def test_many_evidence_sets_equal_one_at_a_time():
    g, x = grid(4, 3)
    sets = [{x[0, 0]: 1}, None, {x[1]: [0, 1, 2, 0]}, {x[0, 0]: 2}]
    for method in (None, fg.BP()):
        for evidence, post in zip(sets, g.infer_many(sets, method), strict=True):
            assert (post.marginals(x) == g.infer(evidence, method).marginals(x)).all()
    with pytest.raises(ValueError, match="Evidence set 1"):
        g.infer_many([None, {x[0, 0]: 7}])


@pytest.mark.parametrize("folder", ["bnlearn", "other"])
def test_every_reference_network_reads_right(data, folder):
    folder = data / "models" / folder
    references = json.loads(gzip.decompress((folder / "marginals.json.gz").read_bytes()))
    for name, cases in references.items():
        g = fg.read(folder / (name if "." in name else f"{name}.bif.gz"))
        for case in cases:
            post = g.infer(case["evidence"])
            log_z = case.get("log_z", case.get("log_evidence"))
            assert post.exact and post.log_z == pytest.approx(log_z, abs=1e-8), name
            for variable, wanted in case["marginals"].items():
                found = dict(zip(g[variable].state_names, post.marginals(variable), strict=True))
                assert found == pytest.approx(wanted, abs=1e-9), (name, variable)


@pytest.mark.parametrize(
    "name", ["Grids_12", "Pedigree_13", "Promedus_24", "Segmentation_11", "CSP_12"]
)
def test_competition_marginals(data, name):
    path = data / "models" / "uai" / "MAR" / f"{name}.uai"
    g = fg.read(path)
    post = g.infer(fg.read_evidence(f"{path}.evid", g))
    found = [x for v in g for x in (g[v].n_states, *post.marginals(v))]
    assert_allclose(found, np.array(Path(f"{path}.MAR").read_text().split()[2:], float), atol=1e-5)
    assert post.log_z / np.log(10) == pytest.approx(
        float(Path(f"{path}.PR").read_text().split()[1]), rel=1e-5
    )


def test_every_competition_file_reads(data):
    for path in (data / "models" / "uai").glob("*/*.uai*"):
        if path.name.endswith((".uai", ".uai.gz")):
            g = fg.read(path)
            evidence = fg.read_evidence(str(path).removesuffix(".gz") + ".evid", g)
            assert g.n_factors > 0 and len(evidence) < g.n_variables

import contextlib
import gzip
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import factorgraph as fg
from factorgraph import testing
from factorgraph.cli import main

EXTENSIONS = ["uai", "fg", "bif", "xmlbif", "net"]
reusing_files = settings(
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
)


def network(states=("no", "yes"), name="rain"):
    rng, g = np.random.default_rng(0), fg.FactorGraph()
    rain, age, wet = (
        g.variables(name, [*states]),
        g.variables("age", ["<5", ">=5", "12+"]),
        g.variables("wet", ["dry", "damp"]),
    )
    for scope in ([rain], [age], [age, rain, wet]):
        *parents, size = (v.n_states for v in scope)
        g.add(scope, np.log(rng.dirichlet(np.ones(size), parents)))
    return g


def assert_same(a, b):
    assert [(name, a[name].state_names) for name in a] == [
        (name, b[name].state_names) for name in b
    ]
    assert_allclose(testing.log_joint(a), testing.log_joint(b), atol=1e-12)


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return fg.read(tmp_path / name)


@pytest.mark.parametrize("extension", [*EXTENSIONS, "bif.gz", "UAI.GZ"])
@pytest.mark.parametrize("name", ["rain", 'a "b" \\ <c>&{d};', "net", "雨 % // #"])
def test_a_network_comes_back_with_its_names(tmp_path, extension, name):
    g = network(["(0, 5]", "a b", "a,b", "a_b", name + "!"], name)
    fg.write(g, tmp_path / f"a.{extension}")
    assert_same(fg.read(tmp_path / f"a.{extension}"), g)


@pytest.mark.parametrize("extension", ["uai", "fg"])
@reusing_files
@given(model=testing.loopy_graphs())
def test_any_graph_comes_back(tmp_path, extension, model):
    fg.write(model.graph, tmp_path / f"a.{extension}")
    assert_same(fg.read(tmp_path / f"a.{extension}"), model.graph)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_files_as_people_save_them(tmp_path, extension):
    fg.write(network(), tmp_path / f"a.{extension}")
    text = (tmp_path / f"a.{extension}").read_text()
    comment = {"bif": "/* a\n b */ // c\n", "net": "% c\n", "xmlbif": "<!-- c -->"}.get(
        extension, "# c\n"
    )
    for variant in (
        "\ufeff" + text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        f"\n{text}\n\n{comment}",
        text.encode("utf-16"),
    ):
        assert_same(read(tmp_path, f"B.{extension.upper()}", variant), network())


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_truncated_file_is_refused_with_its_place(tmp_path, extension):
    g = (
        network()
        if extension not in ("uai", "fg")
        else testing.Model([2, 3], [([0, 1], np.zeros((2, 3)))]).graph
    )
    fg.write(g, tmp_path / f"a.{extension}")
    text = (tmp_path / f"a.{extension}").read_text().rstrip()
    for n in range(len(text)):
        with pytest.raises(fg.FormatError, match=rf"cut\.{extension}, (line \d+|at its end)"):
            read(tmp_path, f"cut.{extension}", text[:n])


@pytest.mark.parametrize("extension", EXTENSIONS)
@settings(reusing_files, max_examples=300)
@given(data=st.data())
def test_a_mangled_file_is_read_or_refused_cleanly(tmp_path, extension, data):
    fg.write(network(), tmp_path / f"a.{extension}")
    text = (tmp_path / f"a.{extension}").read_text()
    pieces = st.sampled_from(
        [*'(){}[];,|"=<>-0129 \n', "1e999", "nan", "table", "rain", "99999999999", ""]
    )
    for _ in range(data.draw(st.integers(1, 3))):
        k = data.draw(st.integers(0, len(text)))
        text = text[:k] + data.draw(pieces) + text[k + data.draw(st.integers(0, 6)) :]
    with contextlib.suppress(fg.FormatError, fg.ImpossibleEvidenceError):
        g = read(tmp_path, f"b.{extension}", text)
        testing.assert_posterior_valid(g, g.infer())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.uai", "MARKOV 999999999999 2", "ends too early"),
        ("a.uai", "MARKOV 1 999999999999 0", "limit"),
        ("a.uai", "MARKOV\n1\n2\n1\n1 0\n2\n0.5 -1", "line 7.*'-1'"),
        ("a.fg", "1\n2\n0 1\n999999 999999\n0", "limit"),
        ("a.bif", "variable a { type discrete [ 3 ] { x, y }; }", "promises 3"),
        (
            "a.bif",
            "variable a { type discrete [2] {x, y}; } probability (a) { table .2 .2; }",
            "sums to 0.4",
        ),
        ("a.net", "decision d { }", "discrete node"),
        ("a.bif.gz", gzip.compress(b"network a {}")[:-6], "cut short"),
        ("a.txt", "", "extension"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, name, text, message):
    with pytest.raises(fg.FormatError, match=message):
        read(tmp_path, name, text)


def test_a_format_that_cannot_hold_the_graph_says_so_and_keeps_the_old_file(tmp_path):
    (tmp_path / "a.bif").write_text("old")
    with pytest.raises(ValueError, match="only Bayesian networks"):
        fg.write(testing.Model([2, 2], [([0, 1], np.eye(2))]).graph, tmp_path / "a.bif")
    with pytest.raises(ValueError, match="not logs"):
        fg.write(testing.Model([2], [([0], [0, -1000])]).graph, tmp_path / "a.uai")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_javabayes_style(tmp_path):
    variables = "".join(f'variable "{v}" {{ type discrete[2] {{ "t" "f" }}; }}' for v in "AB")
    tables = 'probability ("A") { table 0.2 0.8; } probability ("B" "A") { table 0.9 0.3 0.1 0.7; }'
    g = read(tmp_path, "a.bif", variables + tables)
    assert g["B"].state_names == ["t", "f"]
    assert_allclose(g.infer().marginals("B"), [0.42, 0.58])


def test_two_digit_indices_and_both_layouts_of_evidence(tmp_path):
    g = read(tmp_path, "a.uai", "MARKOV 12 " + "2 " * 12 + "2 2 1 11 2 10 0 4 1 2 3 4 4 1 1 1 5e0")
    post = g.infer()
    assert_allclose(
        [post.marginals(v)[0] for v in ("1", "11", "0", "10", "5")], [0.3, 0.4, 0.25, 0.25, 0.5]
    )
    assert post.log_z == pytest.approx(np.log(20480))
    for text in ("2 11 0 1 1", "1\n2 11 0 1 1"):
        (tmp_path / "e").write_text(text)
        assert g.infer(fg.read_evidence(tmp_path / "e", g)).log_z == pytest.approx(
            np.log(20480 * 0.3)
        )


@pytest.mark.parametrize(
    "text", ["2\n1 0 1\n0\n", '{"rain": 1.5}', '{"rain": 0, "rain": 1}', "1 9 0", "{"]
)
def test_evidence_that_cannot_be_used_names_its_own_file(tmp_path, text):
    (tmp_path / "seen").write_text(text)
    with pytest.raises(fg.FormatError, match=r"seen[,:]"):
        fg.read_evidence(tmp_path / "seen", network())


@pytest.mark.parametrize("kind", ["auto", "markov", "factor"])
def test_pgmpy_agrees_and_gives_the_graph_back(kind):
    from pgmpy.inference import VariableElimination

    g = network()
    model = fg.to_pgmpy(g, kind)
    assert model.check_model()
    assert_same(fg.from_pgmpy(model), g)
    if kind != "factor":
        theirs = (
            VariableElimination(model).query(["rain"], {"wet": "damp"}, show_progress=False).values
        )
        assert_allclose(g.infer({"wet": "damp"}).marginals("rain"), theirs / theirs.sum())


@pytest.mark.parametrize(
    ("extension", "reader"), [("bif", "BIFReader"), ("xmlbif", "XMLBIFReader")]
)
def test_pgmpy_reads_what_we_write(tmp_path, extension, reader):
    from pgmpy import readwrite

    fg.write(network(), tmp_path / f"a.{extension}")
    assert_same(
        fg.from_pgmpy(getattr(readwrite, reader)(str(tmp_path / f"a.{extension}")).get_model()),
        network(),
    )


def test_a_drawing_shows_marginals_and_keeps_names_as_text():
    g = network(name="<b>$x^$")
    post = g.infer()
    texts = [*ElementTree.fromstring(fg.draw(g, post)._repr_svg_()).itertext()]
    assert "<b>$x^$" in texts and f"{post.marginals('wet')[0]:.2f}" in texts


def run(*arguments):
    with pytest.raises(SystemExit) as end:
        main([str(argument) for argument in arguments])
    return end.value.code


def test_the_command(tmp_path, capsys):
    g, model = network(), tmp_path / "a.uai"
    fg.write(g, tmp_path / "a.bif")
    assert (
        run("convert", tmp_path / "a.bif", model)
        == run("draw", model, "-o", tmp_path / "a.png")
        == 0
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    post = g.infer({"age": ">=5", "wet": "damp"})
    for method in ("auto", "bp", "exact", "gibbs"):
        assert (
            run("infer", model, "--given", "age=>=5", "WET=Damp", "--method", method, "--json") == 0
        )
        result = json.loads(capsys.readouterr().out)
        assert result["marginals"]["rain"]["yes"] == pytest.approx(post.marginals("rain")[1])
        assert result["exact"] == (method != "gibbs") and result["converged"]
    assert run("infer", model, "--task", "map", "--json") == 0
    assert json.loads(capsys.readouterr().out)["log_score"] == pytest.approx(g.infer().log_score)
    for bad in (
        ["--given", "rain=maybe"],
        ["--given", "rain=no", "rain=yes"],
        ["--evidence", tmp_path / "none"],
    ):
        assert run("infer", model, *bad) == 1
        assert capsys.readouterr().err.count("\n") == 1

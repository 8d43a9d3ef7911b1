import itertools
import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree
from numpy.testing import assert_allclose

import treekernels as tk

KINDS = pytest.mark.parametrize("kind", ["st", "sst", "pt"])
LABELS = st.sampled_from("AB")
SUBTREES = st.recursive(
    st.sampled_from("xyA"),
    lambda below: st.builds(Tree, LABELS, st.lists(below, min_size=1, max_size=3)),
    max_leaves=4,
)
TREES = st.builds(Tree, LABELS, st.lists(SUBTREES, min_size=1, max_size=3))


def rooted(node, kind, decay, mu):
    """Every fragment that starts at a node, with the square root of its weight."""
    word = isinstance(node, str)
    if kind == "pt":
        label, children = (node, []) if word else (node.label(), node)
        yield (label,), mu**0.5 * decay
        for n in range(1, len(children) + 1):
            for picks in itertools.combinations(range(len(children)), n):
                for parts in itertools.product(
                    *(rooted(children[k], kind, decay, mu) for k in picks)
                ):
                    gaps = picks[-1] - picks[0] + 1 - n
                    yield (
                        (label, *(f for f, _ in parts)),
                        mu**0.5 * decay**gaps * np.prod([w for _, w in parts]),
                    )
    elif not word:
        options = [
            [(child, 1)]
            if isinstance(child, str)
            else [*rooted(child, kind, decay, mu)] + [((child.label(),), 1)] * (kind == "sst")
            for child in node
        ]
        for parts in itertools.product(*options):
            yield (
                (node.label(), *(f for f, _ in parts)),
                decay**0.5 * np.prod([w for _, w in parts]),
            )


def fragments(tree, *settings):
    found = Counter()
    for position in tree.treepositions():
        for fragment, weight in rooted(tree[position], *settings):
            found[fragment] += weight
    return found


@KINDS
@given(
    st.lists(TREES, min_size=1, max_size=4),
    st.sampled_from([0.4, 1.0]),
    st.sampled_from([0.3, 1.0]),
)
def test_values_equal_a_count_of_shared_fragments(kind, trees, decay, mu):
    bags = [fragments(tree, kind, decay, mu) for tree in trees]
    wanted = np.array([[sum(a[f] * b[f] for f in a) for b in bags] for a in bags])
    assert_allclose(tk.gram(trees, None, kind, decay, mu, normalize=False), wanted, rtol=1e-10)
    unit = wanted / np.sqrt(np.outer(wanted.diagonal(), wanted.diagonal()))
    assert_allclose(tk.gram(trees[:2], trees, kind, decay, mu), unit[:2], rtol=1e-10)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("treekernels.kernel._LARGE", 1e-300)  # Then everything is counted in logs.
        assert_allclose(tk.gram(trees, None, kind, decay, mu), unit, rtol=1e-10)


@KINDS
def test_matrices_are_symmetric_and_positive_semi_definite_on_any_number_of_threads(kind):
    rng = np.random.default_rng(0)
    trees = [
        "(S (A {})(B (A {})(C {} {})))".format(*rng.choice(list("pqrs"), 4)) for _ in range(200)
    ]
    for items in (trees, list(zip(trees, rng.normal(size=(200, 3)), strict=True))):
        matrix = tk.gram(items, kind=kind, threads=3)
        assert (matrix == matrix.T).all() and (matrix == tk.gram(items, kind=kind, threads=1)).all()
        assert np.linalg.eigvalsh(matrix).min() > -1e-9
        assert_allclose(tk.gram(items, items, kind), matrix, atol=1e-12)


def test_reference_values(data):
    for pair in json.loads((data / "trees" / "reference.json").read_text())["pairs"]:
        for case in pair["values"]:
            settings = (
                [pair["a"]],
                [pair["b"]],
                case["kernel"].lower(),
                case["lambda"],
                case.get("mu", 0.4),
            )
            for key in ("raw", "normalized"):
                wanted = pytest.approx(
                    case.get("by_definition", case)[key], rel=1e-6 if "mu" in case else 1e-12
                )
                assert tk.gram(*settings, normalize=key != "raw")[0, 0] == wanted, (
                    pair["name"],
                    case,
                )


def test_small_values_by_hand():
    tree, other = "(S (A x)(B y))", "(S (A x)(B z))"
    assert [tk.gram([tree], [tree], kind, 1, normalize=False).item() for kind in ("st", "sst")] == [
        3,
        6,
    ]
    assert tk.gram(["(N cat)", "(N dog)"], None, "pt", 1, 1, False).tolist() == [[3, 1], [1, 3]]
    assert tk.gram([tree], [other]).item() == pytest.approx(0.96 / 1.584)
    assert tk.gram([(tree, [1, 0])], [(other, [1, 2])]).item() == pytest.approx(
        0.96 / 1.584 + 4 / 12
    )
    assert tk.gram([], [tree]).shape == (0, 1)


@KINDS
@pytest.mark.parametrize(
    "tree", ["(A " * 5000 + "x" + ")" * 5000, "(A " + "(B x)" * 5000 + ")"], ids=["deep", "wide"]
)
def test_trees_five_thousand_deep_or_wide(kind, tree):
    matrix = tk.gram([tree, "(A (B x))"], kind=kind)
    assert_allclose(matrix.diagonal(), 1)
    assert 0 <= matrix[0, 1] <= 1
    assert tk.write_tree(tk.read_tree(tree)).replace(" ", "") == tree.replace(" ", "")


@given(
    st.lists(st.text(min_size=1) | st.sampled_from(["f(x)", ":)", "\\"]), min_size=1, max_size=3)
)
def test_any_leaves_come_back(leaves):
    tree = Tree("S", leaves)
    assert tk.read_tree(tk.write_tree(tree)) == tree


@pytest.mark.parametrize(
    ("text", "position"),
    [("(S (N a)", 8), ("(S a))", 5), ("a (S b)", 0), ("(S a) (S b)", 6), ("", 0)],
)
def test_unbalanced_brackets_give_their_position(text, position):
    with pytest.raises(ValueError, match=rf"Tree 1: .*position {position}\b"):
        tk.gram(["(S a)", text])


@given(st.text("() ab\\", max_size=12))
def test_any_text_is_a_tree_or_an_error(text):
    try:
        value = tk.gram([text], kind="pt").item()
    except ValueError as error:
        assert "position" in str(error)
    else:
        assert value == pytest.approx(1)

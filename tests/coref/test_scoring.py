import json

import pytest

import coref
from coref import Document, Event
from coref.scoring import score_files

NAMES = {"muc": "muc", "bcub": "b3", "ceafm": "ceafm", "ceafe": "ceafe", "blanc": "blanc"}


def test_every_case_of_the_conll_scorer(data):
    folder = data / "scoring" / "conll"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        scores = score_files(folder / case["key"], folder / case["response"])
        for theirs, ours in NAMES.items():
            assert scores[ours] == tuple(
                case[theirs][key] for key in ("precision", "recall", "f1")
            ), (name, ours)


def test_every_case_of_the_kbp_scorer(data):
    folder = data / "scoring" / "kbp"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        scores = score_files(folder / case["gold"], folder / case["system"])
        for kind, wanted in case["triggers"].items():
            assert scores[f"kbp_{kind}"] == tuple(
                wanted[key] or 0 for key in ("precision", "recall", "f1")
            ), (name, kind)
        found = {theirs: scores[ours].f for theirs, ours in NAMES.items() if theirs != "ceafm"}
        assert found | {"average": scores.avg_f} == case["coreference"], name


def document(*chains):
    return Document(
        "x" * 50, events=[Event(k, k + 1, "T", n) for n, chain in enumerate(chains) for k in chain]
    )


def f_scores(gold, system):
    scores = coref.score([gold], [system]).to_dict()
    return [scores[key] for key in ("trigger_f", "muc", "b3", "ceafe", "blanc", "avg_f")]


def test_singletons_alone():
    assert f_scores(document([0], [1], [2]), document([0], [1], [2])) == [100, 0, 100, 100, 100, 75]


def test_the_worked_example_of_pradhan_et_al_2014():
    found = f_scores(document([0, 1, 2], [3, 4, 5, 6]), document([0, 1], [2, 3], [5, 6, 7, 8]))
    assert found[1:5] == pytest.approx([40, 45.45, 52, 36.76], abs=0.011)


def test_two_types_on_a_span_are_two_mentions_and_a_repeat_is_reported(caplog):
    double = Document(
        "x" * 50,
        events=[Event(k, k + 1, kind, kind) for k in range(40) for kind in ("Attack", "Die")],
    )
    assert f_scores(double, double) == [100] * 6
    f_scores(document([0], [0, 1]), document([0], [0, 1]))
    assert "span 0:1" in caplog.text


@pytest.mark.parametrize("format", ["tbf", "conll"])
def test_the_official_formats_score_as_the_records_do(tmp_path, format):
    text = "a b c d e f g h i"
    pair = [
        Document(text, "d", events=[Event(2 * k, 2 * k + 1, "A.B", n) for k, n in own])
        for own in ([(0, 0), (1, 0), (4, 1), (5, 0)], [(0, 0), (1, 0), (5, 1), (7, 1)])
    ]
    for name, own in zip("gs", pair, strict=True):
        (tmp_path / name).write_text("".join(coref.render([own], format)))
    assert (
        score_files(tmp_path / "g", tmp_path / "s").avg_f
        == coref.score(pair[:1], pair[1:]).avg_f
        < 100
    )

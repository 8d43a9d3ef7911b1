import json
import logging
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import coref
from coref.analysis import Analyser
from coref.model import network
from coref.model.annotation import folds
from coref.model.config import PAPER
from coref.model.link_features import paper_features
from coref.model.salience import discourse_contexts, pair_features
from coref.model.supervision import _links, label_costs
from coref.model.training import prepare
from coref.training import analysed


@pytest.fixture(scope="module")
def corpus(kitchen):
    return analysed(
        list(coref.read_documents(kitchen / "train.jsonl")), Analyser("en", encoder=False)
    )


@pytest.mark.parametrize("options", [[], ["--without", "encoder,Joint"], ["--config", "paper"]])
def test_a_model_learns_a_users_own_types(run, kitchen, tmp_path, options):
    model, found, dev = tmp_path / "model", tmp_path / "found.jsonl", kitchen / "dev.jsonl"
    assert run("train", kitchen / "train.jsonl", "--dev", dev, *options, "-o", model).status == 0
    assert run("resolve", dev, "--model", model, "-o", found).status == 0
    (scores,) = run("score", dev, found, "--json").records
    assert min(scores["trigger_f"], scores["avg_f"], scores["pronoun_f"]) > 80
    resolver = coref.load(model)
    assert resolver.types == ["Bake", "Spill", "Taste"] and resolver.model.encoder == (not options)


def test_one_seed_gives_one_file_and_saving_changes_nothing(corpus, tmp_path):
    documents, config = (
        [document for document, _ in corpus],
        coref.Config(encoder=False, topics=True, discourse=True, epochs=2),
    )
    for name in "ab":
        resolver = coref.train(documents, config=config)
        resolver.save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert coref.load(tmp_path / "a")(documents[0].text) == resolver(documents[0].text)


def test_one_document_is_enough_to_train_on(corpus):
    document = corpus[0][0]
    assert coref.train([document])(document.text).chains


def test_tune_writes_a_config_that_train_reads(run, kitchen, tmp_path):
    inputs = (
        kitchen / "train.jsonl",
        "--dev",
        kitchen / "dev.jsonl",
        "--without",
        "encoder,pronouns",
    )
    assert (
        run(
            "tune",
            *inputs,
            "--grid",
            "l1=1000,0.001",
            "--grid",
            "epochs=2",
            "--workers",
            2,
            "-o",
            tmp_path / "best.toml",
        ).status
        == 0
    )
    assert coref.read_config(tmp_path / "best.toml").l1 == 0.001
    assert (
        run("train", *inputs, "--config", tmp_path / "best.toml", "-o", tmp_path / "model").status
        == 0
    )
    assert coref.load(tmp_path / "model").model.events.config.epochs == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("epoch = 3", "Did you mean epochs"),
        ("k = 0", "at least 1"),
        ("l1 = true", "a number"),
        ("{", "TOML"),
    ],
)
def test_a_bad_config_is_named(run, kitchen, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    result = run(
        "train", kitchen / "train.jsonl", "--config", tmp_path / "bad.toml", "-o", tmp_path / "m"
    )
    assert result.status == 1 and "bad.toml" in result.err and cause in result.err


def test_a_record_with_no_annotations_is_refused_with_its_line(run, tmp_path):
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "a", "events": []}) + '\n{"text": "b"}')
    assert "a.jsonl, line 2" in run("train", tmp_path / "a.jsonl", "-o", tmp_path / "m").err


def test_unusable_annotations_are_counted(corpus, caplog):
    document, analysis = corpus[0]
    odd = [
        replace(document.events[0], type="Other"),
        coref.Event(document.text.index(" "), document.text.index(" ") + 1),
    ]
    with caplog.at_level(logging.WARNING):
        prepare([(replace(document, events=document.events + odd), analysis)], PAPER)
    assert (
        "1 of 6 training events repeat the span" in caplog.text
        and "1 of 6 training events hold no word" in caplog.text
    )


def test_a_documents_topic_features_do_not_depend_on_its_labels(corpus):
    document, analysis = corpus[0]
    relabelled = replace(
        document, events=[replace(event, type="Taste") for event in document.events[:1]]
    )
    before, after = (
        prepare([(own, analysis), *corpus[1:]], replace(PAPER, discourse=False))
        for own in (document, relabelled)
    )
    np.testing.assert_array_equal(before.mentions[0].topics, after.mentions[0].topics)
    assert set(after.topics[0]) <= {0, 3} and all(
        d not in train for train, test in folds(40) for d in test
    )


def test_the_papers_link_features_and_costs(corpus):
    mentions = prepare(corpus[:1], PAPER).mentions[0]
    rows = paper_features(mentions.analysis, mentions.candidates, mentions.antecedents)
    assert mentions.antecedents == [[], [0], [], [2]] and [len(row) for row in rows] == [
        5,
        5,
        9,
        5,
        5,
        9,
    ]
    # The last mention's antecedent was pruned, so it is left free.
    allowed, costs = _links(
        replace(mentions, antecedents=[[], [0], [0, 1], [1]]), [0, -1, 0, 0], PAPER
    )
    assert allowed.tolist() == [1, 1, 0, 0, 1, 0, 1, 1] and costs.tolist() == [
        0,
        0,
        0.1,
        3,
        0,
        1,
        0,
        0,
    ]
    assert label_costs(np.array([0, 1]), 3, 1, 2, 3).tolist() == [[0, 1, 1], [2, 0, 3]]


def test_salience_decays_by_half_a_sentence():
    analysis = Analyser("en", encoder=False)(
        "Maria bought a bicycle. She likes the bicycle. Rain fell."
    )
    first, second, third = discourse_contexts(analysis)
    assert [sorted(context.salience.values()) for context in (first, second, third)] == [
        [2, 4],
        [3, 6],
        [1.5, 3, 4],
    ]
    assert pair_features(first, second).items() >= {"ratio-2": 2, "maria she": 1}.items()


def test_the_taggers_gradients_match_finite_differences():
    rng, sizes = np.random.default_rng(0), [3, 2]
    net = network.Network(*(rng.normal(size=shape) for shape in [(4, 6), 6, (6, 5), 5, (2, 5)]))
    batch = network.Samples(
        rng.normal(size=(3, 4)),
        csr_array(rng.normal(size=(3, 2))),
        np.array([[0, -1], [2, 1], [1, 0]]),
    )

    def loss():
        heads = network.head_probabilities(
            net.logits(net.activations(batch.dense), batch.sparse), sizes
        )
        return -sum(
            np.log(head[k, y])
            for head, ys in zip(heads, batch.labels.T, strict=True)
            for k, y in enumerate(ys)
            if y >= 0
        )

    for weights, gradient in zip(
        net[:4], network.gradients(net, batch, sizes, np.ones((3, 10))), strict=False
    ):
        for index in np.ndindex(weights.shape):
            before = loss()
            weights[index] += 1e-7
            assert gradient[index] == pytest.approx((loss() - before) / 1e-7, abs=1e-4)

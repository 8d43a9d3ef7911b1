import json
import multiprocessing
import pickle
import textwrap
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

import coref
from coref.formats import Format
from coref.resolver import SHIPPED

S = "Rebels attacked the port. The attack killed two."
ARTICLE = (Path(__file__).parents[2] / "examples" / "article.txt").read_text()
CHINESE = (
    "昨天下午，一辆客车在山路上翻车，造成3人死亡，12人受伤。受伤乘客已被送往医院。警方逮捕了司机。"
)


def first_chain(document):
    return [tuple(event.span) for event in document.chains[0]]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        (S, [(7, 15), (30, 36)]),
        ("🔥🔥 " + S, [(10, 18), (33, 39)]),
        ("   \n\t" + S, [(12, 20), (35, 41)]),
        (
            "Port news\r\n\r\nRebels attacked the port.\r\nThe attack killed two.\r\n",
            [(20, 28), (44, 50)],
        ),
    ],
)
def test_offsets_index_the_users_own_text(resolver, run, tmp_path, text, spans):
    (tmp_path / "a.txt").write_bytes(text.encode())
    (record,) = run("resolve", tmp_path / "a.txt", "--format", "jsonl").records
    for document in (resolver(text), coref.Document.from_dict(record)):
        assert document.text == text and first_chain(document) == spans
        assert [event.type for event in document.events] == ["Conflict.Attack"] * 2 + ["Life.Die"]


def test_a_batch_keeps_its_order_and_its_documents_apart(resolver):
    empty, blank, word, sentence = resolver.pipe(["", " \n", "Explosion", S])
    assert empty.events == blank.events == [] and len(word.chains) == len(word.events)
    assert sentence == resolver(S)


@pytest.mark.parametrize("format", Format)
def test_a_text_with_no_events_works_with_every_writer(resolver, format):
    document = resolver("The vase is blue.")
    assert (document.events, document.chains, document.pronouns) == ([], [], [])
    assert "".join(coref.render([document], format))


def test_a_result_survives_json_pickle_and_a_spawned_pool(resolver):
    document = resolver(S)
    assert coref.Document.from_dict(json.loads(json.dumps(document.to_dict()))) == document
    assert pickle.loads(pickle.dumps(document)) == document
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert pool.map(resolver, [S, S]) == [document] * 2


VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "wrapped": lambda text: "\n".join(textwrap.fill(line, 72) for line in text.split("\n")),
    "tabs": lambda text: text.replace(" the ", "\tthe "),
    "no-break": lambda text: text.replace(" ", "\xa0"),
    "doubled": lambda text: text.replace(" ", "  "),
    "curly": lambda text: text.replace("'", "\u2019"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "emoji": lambda text: text.replace(". ", ". 🔥 "),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_events_however_the_text_was_typed(resolver, variant):
    def gist(document):
        return [(e.text, e.type, e.chain, e.score) for e in document.events], [
            p.score for p in document.pronouns
        ]

    text = ARTICLE.replace("Avalon", "Béréval")
    assert gist(resolver(VARIANTS[variant](text))) == gist(resolver(text))


@pytest.mark.parametrize("text", ["The city was bombed overnight.", "REBELS ATTACK PORT"])
def test_a_lone_mention_in_a_short_text_is_found(resolver, text):
    assert [event.type for event in resolver(text).events] == ["Conflict.Attack"]


@pytest.mark.parametrize("case", [str.upper, str.title])
def test_headlines_yield_their_events(resolver, case):
    document = resolver(
        case("Police arrest two after attack kills three") + "\n\nThe weather was fine."
    )
    assert [event.text.lower() for event in document.events] == ["arrest", "attack", "kills"]


@pytest.mark.parametrize(
    "text",
    ["\n".join([S] * 500), " ".join([S.replace(".", "").lower()] * 500)],
    ids=["long", "unbroken"],
)
def test_long_documents_are_read_to_their_end(resolver, text):
    document = resolver(text)
    assert len(document.events) > 1000 and document.events[-1].end > len(text) - 60


def test_the_output_is_coherent(resolver):
    document = resolver(ARTICLE)
    assert all(a.end <= b.start for a, b in zip(document.events, document.events[1:], strict=False))
    assert all(len({event.type for event in chain}) == 1 for chain in document.chains)
    assert all(0 < event.score <= 1 and event.realis for event in document.events)


def test_participants_part_two_attacks(resolver):
    document = resolver(
        "Rebels attacked the port in Aden on Monday. Troops attacked a village in Mali on Friday."
    )
    roles = {role: document[span] for role, span in document.events[0].participants.items()}
    assert roles.items() >= {"agent": "Rebels", "patient": "the port", "time": "Monday"}.items()
    assert len(document.chains) == 2


@pytest.mark.parametrize(
    ("text", "n_chains"),
    [
        ("Police are investigating the London attack. The attack in Paris was worse.", 2),
        ("Police are investigating the London attack. The attack in London was bad.", 1),
        ("Gunmen attacked a bank in Troy, Michigan. The attack in Michigan was brief.", 1),
        ("Police arrested John Smith. Police arrested Mary Jones.", 2),
    ],
)
def test_names_decide_whether_two_mentions_are_one_event(resolver, text, n_chains):
    document = resolver(text)
    assert (len(document.events), len(document.chains)) == (2, n_chains)


def test_a_pronoun_joins_its_events_chain(resolver):
    document = resolver("The ship was attacked. Nobody knows who did it")
    (pronoun,) = document.pronouns
    assert document[pronoun.antecedent] == "attacked" and pronoun.chain == document.events[0].chain
    assert resolver("The ship was attacked. It weighs ninety tons.").pronouns == []
    (untyped,) = resolver("The roof collapsed. This happened at night.").pronouns
    assert untyped.antecedent == (9, 18) and untyped.chain is None


def test_a_records_own_events_count_only_when_given(resolver):
    events = [
        {"start": 7, "end": 15, "type": "Conflict.Demonstrate", "chain": "a"},
        {"start": 30, "end": 36, "chain": "b"},
    ]
    record = {"text": S, "events": events, "source": "wire"}
    assert resolver(record).events == resolver(S).events and resolver(record).extra == {
        "source": "wire"
    }
    assert [(e.text, e.chain) for e in resolver(record, given="all").events] == [
        ("attacked", "a"),
        ("attack", "b"),
    ]
    mentions = resolver(record, given="mentions").events
    assert [event.text for event in mentions] == ["attacked", "attack"] and mentions[
        0
    ].type == "Conflict.Demonstrate"


def test_the_rest_follows_a_corrected_mention(resolver):
    partial = {
        "text": S,
        "events": [{"start": 30, "end": 36, "type": "Own.Type", "realis": "Other"}],
    }
    events = resolver(partial, given="all").events
    assert [event.text for event in events] == ["attacked", "attack", "killed"]
    assert (events[1].type, events[1].realis) == ("Own.Type", "Other")
    assert events[0].type == "Own.Type" or events[0].chain != events[1].chain


def test_a_given_pronoun_follows_its_antecedent_into_its_chain(resolver):
    pronoun = {"start": 49, "end": 51, "antecedent": [37, 43], "chain": 0}
    document = resolver({"text": S + " It happened at night.", "pronouns": [pronoun]}, given="all")
    assert document.pronouns[0].chain == document.events[2].chain != document.events[0].chain


def test_explanations_weigh_the_alternatives(resolver, run, tmp_path):
    document = resolver(S, explain=True)
    best, other = document.events[1].explanation.antecedents[:2]
    assert (
        best.value == (7, 15)
        and other.value is None
        and best.probability > other.probability
        and best.features
    )
    assert replace(document, events=resolver(S).events) == document
    (tmp_path / "a.txt").write_text(S)
    assert "Refers back to" in run("explain", tmp_path / "a.txt", "--mention", "attack").out


def test_a_records_language_picks_the_model(resolver, run, tmp_path):
    records = [
        {"text": CHINESE, "lang": "zh-CN"},
        {"text": S},
        {"text": CHINESE},
        {"text": "Повстанцы напали на порт."},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    result = run("resolve", tmp_path / "a.jsonl", "--format", "jsonl")
    assert {"死亡", "受伤", "逮捕"} <= {event["text"] for event in result.records[0]["events"]}
    assert len(result.records) == 2 and result.status == 1
    assert "line 3" in result.err and "--lang zh" in result.err and "line 4" in result.err


def test_a_cut_or_foreign_model_file_is_named(tmp_path):
    content = (SHIPPED / "zh.model").read_bytes()
    for bad in (content[: len(content) // 2], b"", b"not a model"):
        (tmp_path / "m").write_bytes(bad)
        with pytest.raises(coref.InputError, match="m is damaged"):
            coref.load(tmp_path / "m")


def test_the_shipped_models_are_small_and_reach_their_dev_scores(data):
    for lang, trigger_f, avg_f in (("en", 74, 57), ("zh", 85, 74)):
        assert (SHIPPED / f"{lang}.model").stat().st_size < 10e6
        gold = list(coref.read_documents(data / "news" / lang / "dev.jsonl"))
        scores = coref.score(gold, coref.load(lang).pipe(gold))
        assert scores.trigger_f > trigger_f and scores.avg_f > avg_f

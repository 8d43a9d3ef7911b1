import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import coref
from coref.corpora import read_corpus
from coref.scoring import score_files

TEXT = "Rebels attacked the port. The attack ended."
TOKENS = "".join(
    f'<token t_id="{k}" sentence="{int(k > 4)}">{w}</token>'
    for k, w in enumerate(TEXT.replace(".", " .").split())
)
ERE = '<event_mention type="conflict" subtype="attack" realis="actual"><trigger offset="{}" length="{}">{}</trigger></event_mention>'
ACE = '<event_mention><anchor><charseq START="{}" END="{}">{}</charseq></anchor></event_mention>'
NUGGETS = [
    {"startOffset": 8, "endOffset": 16, "text": "attacked"},
    {"startOffset": 30, "endOffset": 36, "text": "attack"},
]
CORPORA = {
    "brat": {
        "a.txt": TEXT,
        "a.ann": "T1\tAttack 7 15\tattacked\nT2\tAttack 30 36\tattack\nE1\tAttack:T1\nE2\tAttack:T2\nR1\tCoreference Arg1:E1 Arg2:E2\n",
    },
    "tbf": {
        "a.txt": TEXT,
        "a.tbf": "#BeginOfDocument a\nr\ta\tE1\t7,15\tattacked\tAttack\tActual\nr\ta\tE2\t30,36\tattack\tAttack\tActual\n@Coreference\tC\tE1,E2\n#EndOfDocument\n",
    },
    "ere": {
        "a.txt": f"<p>{TEXT}</p>",
        "a.rich_ere.xml": f'<deft_ere doc_id="a"><hoppers><hopper>{ERE.format(10, 8, "attacked")}{ERE.format(33, 6, "attack")}</hopper></hoppers></deft_ere>',
    },
    "ace": {
        "a.sgm": f"<DOC>{TEXT}</DOC>",
        "a.apf.xml": f'<source_file><document DOCID="a"><event TYPE="Conflict" SUBTYPE="Attack">{ACE.format(7, 14, "attacked")}{ACE.format(30, 35, "attack")}</event></document></source_file>',
    },
    "ecb": {
        "a.xml": f'<Document>{TOKENS}<Markables><ACTION_X m_id="1"><token_anchor t_id="1"/></ACTION_X><ACTION_X m_id="2"><token_anchor t_id="6"/></ACTION_X></Markables><Relations><INTRA_DOC_COREF><source m_id="1"/><source m_id="2"/><target m_id="3"/></INTRA_DOC_COREF></Relations></Document>'
    },
    "casie": {
        "a.json": json.dumps(
            {
                "content": TEXT,
                "cyberevent": {
                    "hopper": [
                        {"events": [{"type": "A", "subtype": "B", "nugget": n} for n in NUGGETS]}
                    ]
                },
            }
        )
    },
}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())


@pytest.mark.parametrize("format", CORPORA)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_each_format_gives_the_chain(run, tmp_path, format, saved):
    lay_out(tmp_path, {name: saved(text) for name, text in CORPORA[format].items()})
    result = run("convert", tmp_path, "--from", format)
    (chain,) = coref.Document.from_dict(result.records[0]).chains
    assert [event.text for event in chain] == ["attacked", "attack"]
    assert ("repaired: 1" in result.err) == (format == "casie")


def test_a_mention_that_cannot_be_placed_is_counted(run, tmp_path):
    lay_out(
        tmp_path, {"a.txt": TEXT, "a.ann": "T1\tAttack 7 15\tattacked\nT2\tDie 30 36\tkilled\n"}
    )
    result = run("convert", tmp_path, "--from", "brat")
    assert len(result.records[0]["events"]) == 1 and "'killed' at 30:36" in result.err


@pytest.mark.parametrize("format", [*CORPORA, "jsonl", "conll"])
@settings(max_examples=150, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_mangled_file_is_read_or_refused_cleanly(tmp_path, format, data):
    document = coref.Document(
        TEXT,
        "a",
        events=[coref.Event(7, 15, "A", 0)],
        pronouns=[coref.Pronoun(26, 29, coref.Span(7, 15))],
    )
    files = dict(CORPORA.get(format) or {f"a.{format}": "".join(coref.render([document], format))})
    name = [*files][-1]
    for _ in range(data.draw(st.integers(1, 3))):
        k, text = data.draw(st.integers(0, len(files[name]))), files[name]
        piece = data.draw(st.sampled_from([*'{}[]()"<>,;:-019 \t\n', "null", "9" * 30, ""]))
        files[name] = text[:k] + piece + text[k + data.draw(st.integers(0, 8)) :]
    lay_out(tmp_path, files)
    with contextlib.suppress(coref.InputError):
        if format in CORPORA:
            assert all(d[e.span] == e.text for d in read_corpus(tmp_path, format) for e in d.events)
        else:
            assert 0 <= score_files(tmp_path / name, tmp_path / name).avg_f <= 100


@pytest.mark.parametrize(
    ("archive", "format", "options", "counts"),
    [
        ("casie", "casie", {}, (1000, 8485, 3903)),
        ("ecbplus", "ecb", {"split": "dev", "validated": "mentions"}, (197, 1245, None)),
        ("meantime", "meantime", {}, (60, 1304, 1080)),
    ],
)
def test_the_public_corpora_have_their_known_counts(data, archive, format, options, counts):
    documents = list(read_corpus(data / "events" / f"{archive}.tar.gz", format, **options))
    found = (
        len(documents),
        sum(len(d.events) for d in documents),
        counts[2] and sum(len(d.chains) for d in documents),
    )
    assert found == counts

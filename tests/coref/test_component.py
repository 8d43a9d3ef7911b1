import subprocess
import sys

import pytest
import spacy
from spacy.tokens import DocBin

import coref
from coref.analysis.fetch import pipeline_location

TEXTS = [
    "Rebels attacked the port. The attack killed two.",
    "The ship was attacked. Nobody knows who did it.",
    "",
]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.load(pipeline_location("en_core_web_md"))
    nlp.add_pipe("event_coref")
    return nlp


def groups(doc):
    return {
        name: [(span.text, span.label_, span.id_) for span in group]
        for name, group in doc.spans.items()
    }


def test_it_writes_span_groups(nlp):
    first, second, _ = map(groups, nlp.pipe(TEXTS))
    assert first["events_0"] == [
        ("attacked", "Conflict.Attack", "0"),
        ("attack", "Conflict.Attack", "0"),
    ]
    assert len(first["events"]) == 3 and second["events_pronouns"] == second["events_0"][1:] == [
        ("it", "pronoun", "0")
    ]


def test_it_survives_processes_docbin_and_disk(nlp, tmp_path):
    docs = list(nlp.pipe(TEXTS))
    wanted = [groups(doc) for doc in docs]
    assert [groups(doc) for doc in nlp.pipe(TEXTS, n_process=2, batch_size=1)] == wanted
    stored = list(DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(nlp.vocab))
    assert [groups(doc) for doc in stored] == wanted and stored[0].spans["events"].attrs == docs[
        0
    ].spans["events"].attrs
    nlp.to_disk(tmp_path)
    code = (
        f"import spacy;d = spacy.load({str(tmp_path)!r})({TEXTS[0]!r}); print(*d.spans['events_0'])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
        == "attacked attack\n"
    )


def test_a_pipeline_with_no_parser_is_told_so():
    nlp = spacy.blank("en")
    nlp.add_pipe("event_coref")
    with pytest.raises(coref.InputError, match="no parser"):
        nlp(TEXTS[0])

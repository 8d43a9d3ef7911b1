import pytest

from coref.analysis import Analyser
from coref.pronouns.pairs import Pairs, View
from coref.pronouns.predicates import find_questions
from coref.pronouns.wordnet import lesk, overlap


def last_question(text):
    analysis = Analyser("en", encoder=False)(text)
    return Pairs(analysis), find_questions(analysis)[-1]


def test_the_trees_of_a_pair():
    pairs, question = last_question(
        "The council closed the bridge because it had cracked. This has angered the drivers."
    )
    assert [pairs.analysis.lowered[k] for k in question.candidates] == ["closed", "cracked"]
    trees = {
        shape: pairs.item(question, question.candidates[0], View(shape, roles=()))[0]
        for shape in ("competitive", "minimum", "simple", "full")
    }
    assert trees["competitive"] == (
        "(TOP (S (VP (CAND (VBD closed)) (SBAR"
        " (S (NP (PCOMP (PRP it))) (VP (ECOMP (VBN cracked)))))))"
        " (S (NP (ANA (DT this))) (VP (PRED (VBN angered)))))"
    )
    assert trees["minimum"] == "(TOP (S (VP (CAND (VBD closed)))) (S (NP (ANA (DT this)))))"
    assert "(S (NP) (VP (CAND (VBD closed)) (NP) (SBAR)) (. .))" in trees["simple"]
    assert "(NN bridge)" in trees["full"] and "council" not in trees["full"]
    features = pairs.flat_features(question, question.candidates[0], stems=True)
    assert [round(2.718281828**x - 1) for x in features[:5]] == [1, 6, 1, 1, 0] and features[
        5:9
    ] == [True] * 4


def test_determiners_and_complementisers_are_no_pronouns():
    analysis = Analyser("en", encoder=False)(
        "She left. He said that this car, which is the one that he likes, was hers."
    )
    assert find_questions(analysis) == []


def test_lesk_counts_runs_of_words_squared():
    assert overlap(tuple("abcxde"), tuple("deyabc")) == 9 + 4
    assert overlap(tuple("abab"), tuple("ab")) == 4
    assert lesk("car", "car") == lesk("car", "automobile") == 1
    assert (
        lesk("attack", "war")
        == lesk("war", "attack")
        > lesk("attack", "teapot")
        >= lesk("attack", "zzzz")
        == 0
    )


def test_entity_chains_extend_the_arguments():
    pairs, question = last_question(
        "The engineers arrived. They closed the bridge. This pleased the engineers."
    )
    local, extended = (
        pairs.compatibility(question, question.candidates[-1], View(chains=c, wordnet=False))
        for c in (False, True)
    )
    assert local == 0 and extended == pytest.approx(1 / 6**0.5)

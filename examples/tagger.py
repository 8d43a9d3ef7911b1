"""A linear-chain CRF that tells nouns from verbs by their neighbours."""

from sklearn.feature_extraction import DictVectorizer

import factorgraph as fg

TAGS = ["D", "N", "V"]
TRAIN = [
    ("the ships dock", "DNV"),
    ("the crews watch the dock", "DNVDN"),
    ("a guard ships the watch", "DNVDN"),
    ("crews guard a ship", "NVDN"),
]


def features(sentence):
    return [{"word": word} for word in sentence.split()]


vectorizer = DictVectorizer().fit([word for sentence, _ in TRAIN for word in features(sentence)])


def chain(sentence):
    words = vectorizer.transform(features(sentence))
    g = fg.FactorGraph()
    tag = g.variables("tag", TAGS, shape=words.shape[0])
    g.add(tag, words @ fg.Weights("word", (words.shape[1], 3)))
    g.add((tag[:-1], tag[1:]), fg.Weights("transition", (3, 3)))
    return g


examples = [fg.Example(chain(sentence), {"tag": list(tags)}) for sentence, tags in TRAIN]
crf = fg.CRF(l2=0.01, optimizer="lbfgs").fit(examples)
tags = crf.infer(chain("the watch ships a guard"), task="map").assignment("tag", names=True)
print(*tags)

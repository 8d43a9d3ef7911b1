"""A pronoun and a candidate as the paper's SVM sees them: a tree, and eleven flat features."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from coref.analysis import Analysis
from coref.pronouns import wordnet
from coref.pronouns.phrases import Phrases
from coref.pronouns.predicates import ROLES, Question, core_arguments, is_main, is_predicate
from coref.pronouns.trees import Shape, pair_tree

N_DISTANCES = 5
_CONTEXT = 5  # words on either side
_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "NUM"}


@dataclass(frozen=True)
class View:
    """What goes into a pair. The default is the paper's whole system."""

    shape: Shape | None = "competitive"
    flat: bool = True
    roles: tuple[str, ...] = ROLES  # of the arguments that are compared; none for no semantics
    chains: bool = True  # whether arguments bring the other mentions of their entity
    wordnet: bool = True  # without it, and NLTK's stemmer, words match only by lemma
    min_lesk: float = 0.002  # the best on GUM's training documents; at 0.5 only synonyms pass


class Pairs:
    def __init__(
        self,
        analysis: Analysis,
        phrases: Phrases | None = None,
        entities: Mapping[int, int] | None = None,
    ) -> None:
        """`entities` gives the chain of each mention's head; like `phrases`, it replaces ours."""
        self.analysis = analysis
        self.phrases = phrases or Phrases(analysis)
        self.entities = (
            {m.head: m.chain for m in analysis.entities} if entities is None else entities
        )

    def item(self, question: Question, candidate: int, view: View) -> tuple[str, list[float]]:
        tree = "(none)"
        if view.shape:
            tree = pair_tree(self.analysis, self.phrases, question, candidate, view.shape)
        features = self.flat_features(question, candidate, view.wordnet)
        return tree, [*features, self.compatibility(question, candidate, view) if view.roles else 0]

    def flat_features(self, question: Question, candidate: int, stems: bool) -> list[float]:
        """SenDist, WordDist, PredDist, PronDist and MPredDist as log(1 + x), and then isAnaInMC,
        isAnaSub, isPredInMC, isMPred and ContextSim."""
        analysis, pronoun = self.analysis, question.pronoun
        tokens, between = analysis.tokens, range(candidate + 1, pronoun)
        predicates = [k for k in between if is_predicate(analysis, k)]
        distances = (
            tokens[pronoun].sentence - tokens[candidate].sentence,
            sum(tokens[k].pos != "PUNCT" for k in between),
            len(predicates),
            sum(tokens[k].pos == "PRON" and tokens[k].tag in ("PRP", "DT") for k in between),
            sum(is_main(analysis, k) for k in predicates),
        )
        a, b = self._context(pronoun, stems), self._context(candidate, stems)
        norm = math.hypot(*a.values()) * math.hypot(*b.values())
        return [
            *map(math.log1p, distances),
            is_main(analysis, question.governor),
            tokens[pronoun].dep.startswith("nsubj"),
            is_main(analysis, candidate, ("conj", "xcomp")),
            is_main(analysis, candidate),
            sum(a[word] * b[word] for word in a) / (norm or 1),
        ]

    def _context(self, k: int, stems: bool) -> Counter[str]:
        tokens, words = self.analysis.tokens, self.analysis.lowered
        near = [
            n for n in range(max(k - _CONTEXT, 0), min(k + _CONTEXT + 1, len(tokens))) if n != k
        ]
        if not stems:
            return Counter(tokens[n].lemma for n in near if tokens[n].pos in _CONTENT)
        kept = (
            words[n] for n in near if words[n].isalnum() and words[n] not in wordnet.stop_words()
        )
        return Counter(map(wordnet.stem, kept))

    def compatibility(self, question: Question, candidate: int, view: View) -> float:
        """Count the similar pairs of words around the two predicates, over sqrt(|A| |B|)."""
        a, b = (self._words(k, question.pronoun, view) for k in (candidate, question.governor))
        n_similar = len(a & b)
        if view.wordnet:
            n_similar = sum(wordnet.lesk(x, y) > view.min_lesk for x in a for y in b)
        return n_similar / math.sqrt(len(a) * len(b) or 1)

    def _words(self, predicate: int, pronoun: int, view: View) -> set[str]:
        words, tokens = set(), self.analysis.tokens
        for k in (predicate, *core_arguments(self.analysis, predicate, view.roles)):
            if tokens[k].pos != "PRON":
                words.add(tokens[k].lemma)
            if view.chains and k != pronoun and k in self.entities:
                words |= self._names[self.entities[k]]
        return words

    @cached_property
    def _names(self) -> dict[int, set[str]]:
        names = defaultdict(set)
        for k, chain in self.entities.items():
            if self.analysis.tokens[k].pos != "PRON":
                names[chain].add(self.analysis.tokens[k].lemma)
        return names
